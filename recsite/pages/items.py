from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from ratings.models import Item
from recommender.engine.ranking.filters import Query
from recommender.serving.lists import explain_item, list_similar
from recommender.serving.shelves import for_pages
from recsite.pages.viewer import Viewer, for_everyone, is_htmx

SIMILAR_ITEMS = 12


@for_everyone
def item_detail(request: HttpRequest, viewer: Viewer, item_id: int) -> HttpResponse:
    item = get_object_or_404(Item.objects.visible(), pk=item_id)
    reasons_for, reasons_against = explain_item(viewer.person, item.pk)
    context = {
        "card": viewer.show_items([item])[0],
        "reasons_for": reasons_for,
        "reasons_against": reasons_against,
        "tally": item.ratings.exclude(rater=viewer.rater).summarise(viewer.scale),
    }
    if is_htmx(request):
        return render(request, "pages/_verdict.html", context)
    similar = list_similar(item.pk, viewer.person, for_pages(Query(SIMILAR_ITEMS))).results
    context["similar"] = viewer.show_lists([result._replace(because=[]) for result in similar])[0]
    return render(request, "pages/item.html", context)
