from dataclasses import replace

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from ratings.models import Category, Item
from recommender.serving.lists import Query, list_popular, recommend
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
    """One more than a page, to tell whether there is another."""
    items = Item.objects.visible().search(text) if text else Item.objects.visible()
    if category:
        items = items.filter(categories=category)
    if sort == "title":
        return viewer.show_items(items.order_by("search_key", "pk")[offset:][: PAGE_SIZE + 1])
    query = Query(
        limit=PAGE_SIZE + 1,
        offset=offset,
        category_ids=[category.pk] if category else [],
        only_ids=list(items.values_list("pk", flat=True)) if text else None,
        # "Best for me" recommends; a search or a chart must also find what has been rated.
        include_seen=sort != "best" or bool(text),
    )
    person = replace(viewer.person, dismissed=()) if query.include_seen else viewer.person
    rank = recommend if sort == "best" else list_popular
    return viewer.show_lists(rank(person, query).results)[0]
