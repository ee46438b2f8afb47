from functools import cached_property
from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.template.response import TemplateResponse


class RecsiteAdminSite(admin.AdminSite):
    site_header = site_title = "Recsite admin"
    index_title = "Dashboard"

    @cached_property
    def login_form(self) -> Any:  # type: ignore[override]
        from recsite.accounts.forms import StaffSignInForm  # which needs the models

        return StaffSignInForm

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """The site's own apps come first."""
        order = {"ratings": 0, "placements": 1, "recommender": 2, "recsite": 3}
        apps = super().get_app_list(request, app_label)
        return sorted(apps, key=lambda app: order.get(app["app_label"], len(order)))

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        # Importing the app's admin needs this site to exist first.
        from placements.admin import describe_placements
        from recommender.admin.dashboard import describe_recommender, may_see_dashboard
        from recsite.admin.notices import describe_notices

        figures = describe_recommender() if may_see_dashboard(request) else {}
        figures |= describe_placements(request) | describe_notices(request)
        return super().index(request, figures)
