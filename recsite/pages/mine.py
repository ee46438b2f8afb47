"""A person's own ratings and dismissals."""

import io
import zipfile
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Avg, Count, F, QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render

from ratings.exporting import format_time, write_for_spreadsheets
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
    rater, account = viewer.own_rater, viewer.account
    ratings = rater.ratings.newest_first().values_list(
        "item__external_id", "item__title", "value", "timestamp"
    )
    tables: dict[str, list[Any]] = {
        "account.csv": [
            ["user", "username", "email", "joined"],
            [rater.external_id, account.username, account.email, account.date_joined],
        ],
        "ratings.csv": [
            ["item", "title", "rating", "timestamp"],
            *([*row, format_time(timestamp)] for *row, timestamp in ratings),
        ],
        "not-interested.csv": [
            ["item", "title"],
            *rater.dismissals.values_list("item__external_id", "item__title"),
        ],
    }
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, rows in tables.items():
            archive.writestr(name, write_for_spreadsheets(rows))
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename="my-data.zip")


def _paginate(request: HttpRequest, viewer: Viewer, rows: QuerySet[Any]) -> dict[str, Any]:
    page = Paginator(rows.select_related("item"), PAGE_SIZE).get_page(request.GET.get("page"))
    return {
        "rows": [(row, viewer.make_card(row.item)) for row in page],
        "previous_page": page.number - 1,
        "next_page": page.number + 1 if page.has_next() else None,
    }
