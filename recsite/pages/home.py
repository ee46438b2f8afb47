from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from ratings.models import Category
from recommender.engine.ranking.filters import Query
from recommender.serving.lists import recommend
from recommender.serving.shelves import (
    fill_shelf,
    find_strongest_categories,
    for_pages,
    list_new_items,
)
from recsite.pages.viewer import Viewer, for_everyone, is_htmx

TOP_PICKS = 12
SHELVES = 4
SHELF_LENGTH = 6


@for_everyone
def home(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    person = viewer.person
    category_ids = find_strongest_categories(person, SHELVES)
    categories = Category.objects.in_bulk(category_ids)
    lists = [recommend(person, for_pages(Query(TOP_PICKS))).results]
    for category_id in category_ids:
        shown = [result.item.pk for results in lists for result in results]
        query = Query(SHELF_LENGTH, category_ids=[category_id], excluded_ids=shown)
        lists.append(fill_shelf(person, for_pages(query)))
    shown = [result.item.pk for results in lists for result in results]
    newcomers = list_new_items(person, for_pages(Query(SHELF_LENGTH, excluded_ids=shown))).results
    picks, *shelves, new = viewer.show_lists(*lists, newcomers)
    context = {
        "picks": picks,
        "is_personal": any(card.source not in ("popular", "trending") for card in picks),
        "has_trends": any(card.source == "trending" for card in picks),
        "has_ratings": bool(person.ratings),
        "shelves": zip(map(categories.get, category_ids), shelves, strict=True),
        "new": new,
    }
    return render(request, "pages/_lists.html" if is_htmx(request) else "pages/home.html", context)
