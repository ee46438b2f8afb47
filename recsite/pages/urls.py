from django.urls import path

from recsite.pages import views

urlpatterns = [
    path("", views.home, name="home"),
    path("browse/", views.browse, name="browse"),
    path("items/<int:item_id>/rate/", views.rate, name="rate"),
]
