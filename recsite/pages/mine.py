"""A person's own ratings, dismissals and saved items."""

from dataclasses import replace
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Avg, Count, F, QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render

from placements.people import tabulate_lists
from ratings.exporting.personal_data import write_personal_data
from recommender.engine.data.history import Kind
from recommender.engine.ranking.filters import Query
from recommender.serving.lists import recommend
from recommender.serving.shelves import list_offered
from recsite.groups.people import tabulate_groups
from recsite.pages.additions import tabulate_suggestions
from recsite.pages.viewer import Viewer, for_members, is_htmx

PAGE_SIZE = 30
SAVED_PAGE_SIZE = 24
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
def show_saved(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """What they have saved and not yet rated, by how well it fits all else that they have done."""
    person = viewer.person
    person = replace(person, events=[row for row in person.events if row[1] != Kind.SAVE])
    query = Query(SAVED_PAGE_SIZE, only_ids=list(viewer.saved_ids))
    page = Paginator(list_offered(person, query), SAVED_PAGE_SIZE).get_page(request.GET.get("page"))
    query = replace(query, offset=(page.number - 1) * SAVED_PAGE_SIZE)
    (cards,) = viewer.show_lists(recommend(person, query).results)
    template = "pages/_saved.html" if is_htmx(request) else "pages/saved.html"
    return render(request, template, {"cards": cards, "page": page})


@for_members
def download_data(request: HttpRequest, viewer: Viewer) -> HttpResponseBase:
    more = {
        "lists-shown.csv": tabulate_lists(viewer.own_rater),
        "groups.csv": tabulate_groups(viewer.account),
        "suggested-items.csv": tabulate_suggestions(viewer.account),
    }
    file = write_personal_data(viewer.account, more)
    return FileResponse(file, as_attachment=True, filename="my-data.zip")


def _paginate(request: HttpRequest, viewer: Viewer, rows: QuerySet[Any]) -> dict[str, Any]:
    page = Paginator(rows.select_related("item"), PAGE_SIZE).get_page(request.GET.get("page"))
    return {"rows": [(row, viewer.make_card(row.item)) for row in page], "page": page}
