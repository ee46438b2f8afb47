from dataclasses import replace

from django import forms
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from ratings.models import Category, Item, Membership
from ratings.search import Found, find_items, sort_by_title
from recommender.engine.ranking.filters import Query
from recommender.serving.lists import list_popular, recommend
from recommender.serving.people import Person
from recommender.serving.shelves import for_pages, list_offered
from recsite.pages.paging import MarkField, rewind
from recsite.pages.viewer import Viewer, for_everyone

PAGE_SIZE = 24
SUGGESTIONS = 7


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
    person, since = viewer.person, ""
    if sort == "best":
        person, since = rewind(viewer, form.cleaned_data["since"])
    query = Query(PAGE_SIZE, category_ids=[category.pk] if category else [])
    found = find_items(text) if text else None
    if sort == "best" and not found:
        query = for_pages(replace(query, excluded_ids=person.saved_ids))
    else:
        person, query = _show_all(person, query, found)
    offered = list_offered(person, query)
    page = Paginator(offered, PAGE_SIZE).get_page(form.cleaned_data["page"])
    offset = (page.number - 1) * PAGE_SIZE
    if sort == "title":
        cards = viewer.show_keys(sort_by_title(offered)[offset:][:PAGE_SIZE])
    else:
        rank = recommend if sort == "best" else list_popular
        (cards,) = viewer.show_lists(rank(person, replace(query, offset=offset)).results)
    context = {"form": form, "category": category, "cards": cards, "page": page, "since": since}
    return render(request, "pages/browse.html", context | {"text": text, "found": found})


@for_everyone
def suggest(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """The list that drops from the search box while someone types."""
    form, items = BrowseForm({"q": request.GET.get("q", "")}), []
    if form.is_valid() and len(text := form.cleaned_data["q"]) > 1:
        items = list_matches(find_items(text, is_typing=True), Query(SUGGESTIONS))
    return render(request, "pages/_suggestions.html", {"items": items})


def list_matches(found: Found, query: Query) -> list[Item]:
    """Return the first results of a search."""
    keys = [result.item.pk for result in list_popular(*_show_all(Person(), query, found)).results]
    return Item.objects.in_order(keys)


def _show_all(person: Person, query: Query, found: Found | None) -> tuple[Person, Query]:
    """A search or a chart also has what the person has rated or dismissed."""
    if found:
        query = replace(query, only_ids=found.item_ids, tiers=found.tiers)
    return replace(person, dismissed=[]), replace(query, include_seen=True)
