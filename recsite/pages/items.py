import re
from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from placements.models import MORE_LIKE_THIS
from placements.recording import Click, recorder
from ratings.models import Item
from ratings.writing.opinions import read_clock
from recommender.content.names import name_series, split_creators
from recommender.serving.lists import explain_item
from recommender.serving.shelves import list_volumes
from recsite.pages.shelves import ShelfFiller
from recsite.pages.viewer import Viewer, for_everyone, is_htmx

SIMILAR_ITEMS = 12


@for_everyone
def item_detail(request: HttpRequest, viewer: Viewer, item_id: int) -> HttpResponse:
    if not (item := Item.objects.visible().filter(pk=item_id).first()):
        return render(request, "pages/withdrawn.html", status=404)
    reasons_for, reasons_against = explain_item(viewer.person, item.pk)
    context: dict[str, Any] = {
        "card": viewer.show_items([item])[0],
        "reasons_for": reasons_for,
        "reasons_against": reasons_against,
        "tally": item.ratings.exclude(rater=viewer.rater).summarise(viewer.scale),
    }
    if is_htmx(request):
        return render(request, "pages/_verdict.html", context)
    if viewer.rater and re.fullmatch("[0-9a-f]{32}", list_id := request.GET.get("list", "")):
        recorder.add(Click(viewer.rater.pk, item.pk, list_id, read_clock()))
    context["creators"] = split_creators(item.creator)
    if len(list_volumes(item.pk)) > 1:
        context["series"] = name_series(item.title, item.group)
    filler = ShelfFiller(viewer)
    filler.fill(MORE_LIKE_THIS, SIMILAR_ITEMS, about=[item.pk])
    context["similar"] = [replace(card, because=()) for card in filler.show()[0]]
    return render(request, "pages/item.html", context)
