from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from django import forms
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from ratings.models import Category, Item, Membership
from ratings.text import fold
from recommender.engine.ranking.filters import Query
from recommender.serving.lists import Recommendation, Recommendations, list_popular, recommend
from recommender.serving.shelves import count_offers, for_pages
from recsite.pages.paging import MarkField, rewind
from recsite.pages.viewer import Viewer, for_everyone

PAGE_SIZE = 24


class BrowseForm(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=200)
    category = forms.ModelChoiceField(
        Category.objects.filter(
            Exists(Membership.objects.filter(category=OuterRef("pk"), item__hidden=False))
        ),
        required=False,
        empty_label="All categories",
        error_messages={"invalid_choice": "That category is empty, or no longer exists."},
    )
    sort = forms.ChoiceField(
        label="Sort by",
        choices={"popular": "Popularity", "best": "Best for me", "title": "Title"},
        required=False,
    )
    page = forms.IntegerField(min_value=1, max_value=100_000, required=False)
    since = MarkField()


@for_everyone
def browse(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = BrowseForm(request.GET)
    if not form.is_valid():
        return render(request, "pages/browse.html", {"form": form}, status=400)
    text, category, sort = (form.cleaned_data[name] for name in ("q", "category", "sort"))
    items = Item.objects.visible().search(text) if text else Item.objects.visible()
    items = items.filter(categories=category) if category else items
    query = Query(category_ids=[category.pk] if category else [])
    person, since = (
        rewind(viewer, form.cleaned_data["since"]) if sort == "best" else (viewer.person, "")
    )
    tiers = _grade_matches(items, text) if text and sort != "title" else None
    if sort == "best" and not text:
        query = for_pages(query)
        count = count_offers(person, query)
    else:  # a search or a chart must also find what has been rated
        query, person = replace(query, include_seen=True), replace(person, dismissed=[])
        count = sum(map(len, tiers)) if tiers else items.count()
    page = Paginator(range(count), PAGE_SIZE).get_page(form.cleaned_data["page"])
    offset = (page.number - 1) * PAGE_SIZE
    if sort == "title":
        cards = viewer.show_items(items.order_by("search_key", "pk")[offset:][:PAGE_SIZE])
    else:
        rank = partial(recommend if sort == "best" else list_popular, person)
        (cards,) = viewer.show_lists(_rank_page(rank, replace(query, offset=offset), tiers))
    context = {"form": form, "category": category, "cards": cards, "page": page, "since": since}
    return render(request, "pages/browse.html", context)


def _rank_page(
    rank: Callable[[Query], Recommendations], query: Query, tiers: Sequence[Sequence[int]] | None
) -> list[Recommendation]:
    """Rank each tier of a search's matches by itself."""
    results: list[Recommendation] = []
    offset = query.offset
    for tier in tiers or (None,):
        wanted = PAGE_SIZE - len(results)
        if wanted and (tier is None or offset < len(tier)):
            results += rank(replace(query, limit=wanted, offset=offset, only_ids=tier)).results
        offset = max(offset - len(tier or ()), 0)
    return results


def _grade_matches(items: QuerySet[Item], text: str) -> list[list[int]]:
    """Return three tiers of keys: titles that begin with the words, have them whole, or in part."""
    tiers: list[list[int]] = [[], [], []]
    phrase = f" {fold(text)} "
    for pk, key in items.values_list("pk", "search_key"):
        place = f" {key} ".find(phrase)
        tiers[2 if place < 0 else min(place, 1)].append(pk)
    return tiers
