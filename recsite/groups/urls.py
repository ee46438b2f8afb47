from django.urls import path

from recsite.groups import views

urlpatterns = [
    path("", views.list_groups, name="groups"),
    path("<int:group_id>/", views.show_group, name="group"),
    path("<int:group_id>/act/", views.act, name="act_in_group"),
    path("join/<slug:token>/", views.join_group, name="join_group"),
]
