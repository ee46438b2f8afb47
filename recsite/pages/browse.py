from dataclasses import replace

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from ratings.models import Category, Item
from ratings.text import fold
from recommender.engine.ranking.filters import Query
from recommender.serving.lists import Recommendation, list_popular, recommend
from recommender.serving.shelves import for_pages
from recsite.pages.viewer import Card, Viewer, for_everyone

PAGE_SIZE = 24


class BrowseForm(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=200)
    category = forms.ModelChoiceField(
        Category.objects.all(),
        required=False,
        empty_label="All categories",
        error_messages={"invalid_choice": "That category no longer exists."},
    )
    sort = forms.ChoiceField(
        label="Sort by",
        choices={"popular": "Popularity", "best": "Best for me", "title": "Title"},
        required=False,
    )
    page = forms.IntegerField(min_value=1, max_value=100_000, required=False)


@for_everyone
def browse(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = BrowseForm(request.GET)
    if not form.is_valid():
        return render(request, "pages/browse.html", {"form": form}, status=400)
    text, category = form.cleaned_data["q"], form.cleaned_data["category"]
    page = form.cleaned_data["page"] or 1
    cards = _find_cards(viewer, text, category, form.cleaned_data["sort"], (page - 1) * PAGE_SIZE)
    context = {
        "form": form,
        "category": category,
        "cards": cards[:PAGE_SIZE],
        "previous_page": page - 1,
        "next_page": page + 1 if len(cards) > PAGE_SIZE else None,
    }
    return render(request, "pages/browse.html", context)


def _find_cards(
    viewer: Viewer, text: str, category: Category | None, sort: str, offset: int
) -> list[Card]:
    """Return a page of cards, and one more if there is a next page."""
    items = Item.objects.visible().search(text) if text else Item.objects.visible()
    if category:
        items = items.filter(categories=category)
    if sort == "title":
        return viewer.show_items(items.order_by("search_key", "pk")[offset:][: PAGE_SIZE + 1])
    query = Query(
        category_ids=[category.pk] if category else [],
        # "Best for me" recommends; a search or a chart must also find what has been rated.
        include_seen=sort != "best" or bool(text),
    )
    query = query if query.include_seen else for_pages(query)
    person = replace(viewer.person, dismissed=[]) if query.include_seen else viewer.person
    rank = recommend if sort == "best" else list_popular
    results: list[Recommendation] = []
    for tier in _grade_matches(items, text) if text else [None]:
        wanted = PAGE_SIZE + 1 - len(results)
        if wanted and (tier is None or offset < len(tier)):
            part = replace(query, limit=wanted, offset=offset, only_ids=tier)
            results += rank(person, part).results
        offset = max(offset - len(tier or ()), 0)
    return viewer.show_lists(results)[0]


def _grade_matches(items: QuerySet[Item], text: str) -> list[list[int]]:
    """Return three tiers of keys: titles that begin with the words, have them whole, or in part."""
    tiers: list[list[int]] = [[], [], []]
    phrase = f" {fold(text)} "
    for pk, key in items.values_list("pk", "search_key"):
        place = f" {key} ".find(phrase)
        tiers[2 if place < 0 else min(place, 1)].append(pk)
    return tiers
