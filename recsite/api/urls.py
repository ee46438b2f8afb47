from django.urls import path

from recsite.api import views

urlpatterns = [
    path("v1/ratings/", views.Ratings.as_view()),
    path("v1/recommendations/", views.Recommendations.as_view()),
]
