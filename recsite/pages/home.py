from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from placements.models import CATEGORY_SHELF, NEW_SHELF, SERIES_SHELF, TOP_PICKS, TRENDING_SHELF
from ratings.models import Category
from recommender.serving.shelves import (
    find_new_items,
    find_next_volumes,
    find_strongest_categories,
    find_trending,
    likes_anything,
)
from recsite.pages.shelves import ShelfFiller
from recsite.pages.viewer import Viewer, for_everyone, is_htmx

PICKS = 12
SHELVES = 4
SHELF_LENGTH = 6


@for_everyone
def home(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    person, filler = viewer.person, ShelfFiller(viewer)
    category_ids = find_strongest_categories(person, SHELVES)
    categories = Category.objects.in_bulk(category_ids)
    filler.fill(SERIES_SHELF, SHELF_LENGTH, only_ids=find_next_volumes(person))
    filler.leave_out(viewer.saved_ids)  # which have their own page
    filler.fill(TOP_PICKS, PICKS)
    filler.fill(TRENDING_SHELF, SHELF_LENGTH, only_ids=find_trending())
    for category_id in category_ids:
        filler.fill(CATEGORY_SHELF, SHELF_LENGTH, category_id=category_id)
    filler.fill(NEW_SHELF, SHELF_LENGTH, only_ids=find_new_items())
    sequels, picks, trending, *shelves, new = every_shelf = filler.show()
    context = {
        "has_cards": any(every_shelf),
        "picks": picks,
        "is_personal": any(card.is_personal for card in picks),
        "has_trends": any(card.source == "trending" for card in picks),
        "has_ratings": bool(person.ratings),
        "shelves": zip(map(categories.get, category_ids), shelves, strict=True),
        "new": new,
        "sequels": sequels,
        "trending": trending,
        "lacks_likes": bool(person.ratings) and not likes_anything(person),
    }
    return render(request, "pages/_lists.html" if is_htmx(request) else "pages/home.html", context)
