"""Members add an item that the catalogue lacks, or suggest it to staff."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from ratings.models import Upload
from ratings.search import find_items
from ratings.writing.transactions import changing
from recommender.engine.ranking.filters import Query
from recsite.models import Suggestion
from recsite.pages.browse import list_matches
from recsite.pages.context import load_options
from recsite.pages.viewer import Viewer, for_members

LOOKALIKES = 5
LISTED = 20
MAX_WAITING = 1000  # of one member's suggestions from their histories


class SuggestionForm(forms.ModelForm):
    class Meta:
        model = Suggestion
        fields = ["title", "creator", "year"]
        help_texts = {"creator": "Its author, director or maker. Optional.", "year": "Optional."}


@for_members
def add_item(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """If the catalogue has items like it, they are shown first."""
    form = SuggestionForm(request.POST or None, initial=request.GET.dict())
    own, lookalikes = Suggestion.objects.filter(account=viewer.account), []
    if form.is_valid():
        title = form.cleaned_data["title"]
        if request.POST.get("checked") != title:
            lookalikes = list_matches(find_items(title), Query(LOOKALIKES))
        if not lookalikes:
            return _store(request, viewer, form.cleaned_data)
    context = {"form": form, "lookalikes": lookalikes, "own": own.select_related("item")[:LISTED]}
    return render(request, "pages/add_item.html", context)


@changing()
def _store(request: HttpRequest, viewer: Viewer, details: dict[str, Any]) -> HttpResponse:
    same = Suggestion.objects.filter(account=viewer.account, **details)
    suggestion = same.first() or same.create(account=viewer.account, **details)
    if load_options(request).uploads_add_items and suggestion.state == Suggestion.State.WAITING:
        suggestion.approve()
    if suggestion.item and not suggestion.item.hidden:
        messages.success(request, f"{suggestion} is in the catalogue.")
        return redirect("item", suggestion.item.pk)
    if suggestion.state == Suggestion.State.WAITING:
        messages.success(request, f"Thank you. Staff will look at {suggestion}.")
    else:
        messages.info(request, f"Staff have decided not to list {suggestion}.")
    return redirect("add_item")


@changing()
def suggest_unmatched(history: Upload) -> int:
    """Suggest the items of the rows that have no match at all. Return how many were new."""
    fields, own = ["title", "creator", "year"], Suggestion.objects.filter(account=history.owner)
    rows = history.rows.filter(item=None, is_settled=False, candidates=[]).values_list(*fields)
    known = set(own.values_list(*fields))
    room = max(MAX_WAITING - own.filter(state=Suggestion.State.WAITING).count(), 0)
    new = [row for row in dict.fromkeys(rows) if row not in known][:room]
    own.bulk_create(
        Suggestion(account=history.owner, **dict(zip(fields, row, strict=True))) for row in new
    )
    return len(new)


def tabulate_suggestions(account: User) -> Iterator[Any]:
    fields = ["title", "creator", "year", "state", "created_at"]
    yield fields
    yield from Suggestion.objects.filter(account=account).values_list(*fields)
