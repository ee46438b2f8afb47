from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("", include("recsite.pages.urls")),
    path("groups/", include("recsite.groups.urls")),
    path("api/", include("recsite.api.urls")),
    path("accounts/", include("recsite.accounts.urls")),
    path("admin/", admin.site.urls),
]
