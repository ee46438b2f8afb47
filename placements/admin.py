import time
from datetime import UTC, datetime
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import TextField
from django.forms import Textarea
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from placements import charts
from placements.counting import count_if_quick
from placements.experiments import Verdict, describe_design
from placements.forms import PlacementForm, PreviewForm, find_fault
from placements.models import DAY, SHELVES, DailyTotal, LastCount, Placement
from placements.outcomes import to_day
from placements.serving import Showing
from ratings.admin.base import LockingAdmin, render_page
from ratings.errors import InputError
from ratings.exporting.tables import offer_csv

SPANS = [30, 90, 365]  # days


def describe_placements(request: HttpRequest) -> dict[str, Any]:
    """Return the dashboard's figures for the placements that were served lately."""
    if not any(
        request.user.has_perm(f"placements.{verb}_placement") for verb in ("view", "change")
    ):
        return {}
    count_if_quick()
    lately = DailyTotal.objects.filter(day__gt=to_day(time.time() - SPANS[0] * DAY))
    served = list(Placement.objects.filter(pk__in=lately.values("placement")))
    return {"may_see_placements": True, "overviews": charts.describe(served, SPANS[0])}


@admin.register(Placement)
class PlacementAdmin(LockingAdmin):
    form = PlacementForm
    change_form_template = "admin/placements/change_form.html"
    formfield_overrides = {TextField: {"widget": Textarea({"rows": 4, "cols": 50})}}
    list_display = ["name", "kind", "state", "pages"]
    actions = None
    fieldsets = [
        (None, {"fields": ["name", "kind", "rules", "rotate_after"]}),
        (
            "Experiment",
            {
                "fields": ["held_back_percent", "held_back_kind", "held_back_rules", "goal"],
                "description": "While people are held back, any change but to the name "
                "starts a new experiment, and discards the result so far.",
            },
        ),
    ]

    def get_urls(self) -> list[URLPattern]:
        guard = self.admin_site.admin_view
        return [
            path("<int:key>/results/", guard(self.show_results), name="placements_results"),
            path("<int:key>/preview/", guard(self.preview), name="placements_preview"),
            *super().get_urls(),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Placement | None = None) -> list[str]:
        return ["name", "kind"] if obj and obj.name in SHELVES else []

    def has_delete_permission(self, request: HttpRequest, obj: Placement | None = None) -> bool:
        return super().has_delete_permission(request, obj) and not (obj and obj.name in SHELVES)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Count the lists, where Django would load and name every one."""
        (placement,) = objs
        counts = {"placements": 1, "served lists": placement.lists.count()}
        return [str(placement)], counts | {"days of totals": placement.totals.count()}, [], []

    def save_model(self, request: HttpRequest, obj: Placement, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if obj.held_back_percent and set(form.changed_data) - {"name"}:
            stored = Placement.objects.filter(pk=obj.pk)
            stored.update(started_at=time.time(), result=describe_design(obj))

    @admin.display
    def state(self, placement: Placement) -> str:
        if fault := find_fault(placement.rules) or find_fault(placement.held_back_rules):
            return format_html('<span class="failed">{}</span>', fault)
        verdict = Verdict.read(placement)
        return f"Experiment: {verdict.headline.lower()}" if verdict else "Serving"

    @admin.display(description="see")
    def pages(self, placement: Placement) -> str:
        addresses = (
            reverse(f"admin:placements_{n}", args=[placement.pk]) for n in ("results", "preview")
        )
        return format_html('<a href="{}">Results</a> · <a href="{}">Preview</a>', *addresses)

    def show_results(self, request: HttpRequest, key: int) -> HttpResponse:
        self._find(request, key)
        count_if_quick()
        placement = self._find(request, key)
        if "csv" in request.GET:
            rows = placement.totals.order_by("day").values_list("day", *charts.COLUMNS)
            return offer_csv(f"placement-{key}.csv", [["day", *charts.COLUMNS], *rows])
        days = next((span for span in SPANS if request.GET.get("days") == str(span)), SPANS[0])
        context = {
            "placement": placement,
            "overview": charts.describe([placement], days)[0],
            "days": days,
            "spans": SPANS,
            "counted_at": datetime.fromtimestamp(LastCount.load().timestamp, UTC),
        }
        return render_page(
            self, request, "admin/placements/results.html", str(placement), **context
        )

    def preview(self, request: HttpRequest, key: int) -> HttpResponse:
        placement, form, lists = self._find(request, key), PreviewForm(request.GET), []
        if not request.user.has_perm("ratings.view_rating"):  # a person's list shows their history
            form.fields["user"].disabled = True
            form.fields["user"].help_text = "This needs permission to view ratings."
        if form.is_valid():
            user = form.cleaned_data["user"]
            try:
                for is_held_back in {False, placement.is_experimenting}:
                    is_theirs = placement.holds_back(user) == is_held_back
                    results = form.list_results(Showing(placement, user, is_held_back))
                    lists.append((is_held_back, is_theirs and placement.is_experimenting, results))
            except InputError as error:
                form.add_error(None, str(error))
        context = {"placement": placement, "form": form, "lists": lists}
        return render_page(
            self, request, "admin/placements/preview.html", str(placement), **context
        )

    def _find(self, request: HttpRequest, key: int) -> Placement:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return get_object_or_404(Placement, pk=key)
