from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.template.response import TemplateResponse


class RecsiteAdminSite(admin.AdminSite):
    site_header = site_title = "Recsite admin"
    index_title = "Dashboard"

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """The site's own apps come first."""
        order = {"ratings": 0, "recommender": 1, "recsite": 2}
        apps = super().get_app_list(request, app_label)
        return sorted(apps, key=lambda app: order.get(app["app_label"], len(order)))

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        # Importing the app's admin needs this site to exist first.
        from recommender.admin.dashboard import describe_recommender, may_see_dashboard

        return super().index(
            request, describe_recommender() if may_see_dashboard(request) else None
        )
