"""A person's own ratings and dismissals."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Avg, Count, F, QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render

from placements.people import tabulate_lists
from ratings.exporting.personal_data import write_personal_data
from recsite.pages.viewer import Viewer, for_members, is_htmx

PAGE_SIZE = 30
TASTE_CATEGORIES = 6


@for_members
def my_ratings(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    ratings = viewer.own_rater.ratings
    categorised = ratings.filter(item__categories__isnull=False)
    by_category = categorised.values(name=F("item__categories__name"))
    taste = by_category.annotate(count=Count("*"), mean=Avg("value")).order_by("-count", "name")
    context = {"taste": list(taste[:TASTE_CATEGORIES]), "tally": ratings.tally(viewer.scale)}
    if is_htmx(request):
        return render(request, "pages/_taste.html", context)
    context |= _paginate(request, viewer, ratings.newest_first())
    return render(request, "pages/my_ratings.html", context)


@for_members
def my_dismissals(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    context = _paginate(request, viewer, viewer.own_rater.dismissals.order_by("-pk"))
    return render(request, "pages/my_dismissals.html", context)


@for_members
def download_data(request: HttpRequest, viewer: Viewer) -> HttpResponseBase:
    file = write_personal_data(
        viewer.account, {"lists-shown.csv": tabulate_lists(viewer.own_rater)}
    )
    return FileResponse(file, as_attachment=True, filename="my-data.zip")


def _paginate(request: HttpRequest, viewer: Viewer, rows: QuerySet[Any]) -> dict[str, Any]:
    page = Paginator(rows.select_related("item"), PAGE_SIZE).get_page(request.GET.get("page"))
    return {"rows": [(row, viewer.make_card(row.item)) for row in page], "page": page}
