from http import HTTPStatus
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.decorators import method_decorator
from django.views.decorators.http import require_POST

from ratings.admin.base import ReadOnlyAdmin, SingletonAdmin
from ratings.errors import InputError
from recommender.admin.dashboard import describe_recommender, may_see_dashboard, stamp_runs
from recommender.models import Publication, Step, TrainingRun
from recommender.tasks import request_run
from recommender.training.versions import roll_back


class StepInline(admin.TabularInline):
    model = Step
    fields = ["label", "status", "attempts", "error"]


@admin.register(TrainingRun)
class TrainingRunAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "status", "engine", "started_at", "rating_count", "ndcg", "error"]
    list_filter = ["status", "engine"]
    exclude = ["revision", "tuned_on", "sizes", "attributes", "blend"]
    readonly_fields = ["weights"]
    inlines = [StepInline]

    @admin.display(description="blend")
    def weights(self, run: TrainingRun) -> str:
        new, with_repeats = (run.blend.get(name, {}) for name in ("new", "with_repeats"))
        rows = [(name, weight, with_repeats[name]) for name, weight in new.items()]
        return render_to_string("admin/recommender/_blend.html", {"rows": sorted(rows)})

    def get_urls(self) -> list[URLPattern]:
        guard = self.admin_site.admin_view
        return [
            path("dashboard/", guard(self.dashboard), name="recommender_dashboard"),
            path("control/", guard(self.control), name="recommender_control"),
            *super().get_urls(),
        ]

    def dashboard(self, request: HttpRequest) -> HttpResponse:
        """The part of the first page that refreshes itself. An idle one passes its `stamp`."""
        if not may_see_dashboard(request):
            raise PermissionDenied
        if request.GET.get("stamp") == stamp_runs(
            list(TrainingRun.objects.all()[:1]), Publication.load()
        ):
            return HttpResponse(status=HTTPStatus.NO_CONTENT)
        return TemplateResponse(
            request, "admin/recommender/_dashboard.html", describe_recommender()
        )

    @method_decorator(require_POST)
    def control(self, request: HttpRequest) -> HttpResponse:
        if not request.user.has_perm("recommender.change_publication"):
            raise PermissionDenied
        try:
            self.message_user(request, _obey(request.POST))
        except InputError as error:
            self.message_user(request, str(error), messages.ERROR)
        return redirect("admin:index")


def _obey(data: Any) -> str:
    if data.get("roll_back", "").isdecimal():
        is_pinned = roll_back(number := int(data["roll_back"]))
        return f"Model {number} serves now" + (
            ", and will until you release it." if is_pinned else "."
        )
    if "release" in data:
        Publication.objects.release()
        return "The newest model serves again."
    return f"{request_run()} was requested."


admin.site.register(Publication, SingletonAdmin)
