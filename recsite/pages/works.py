"""The items of one creator or one series, in order."""

from collections.abc import Sequence

from django.core.paginator import Paginator
from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from ratings.models import Item
from recommender.content.names import list_creators, name_series
from recommender.serving.shelves import list_volumes
from recsite.pages.viewer import Viewer, for_everyone

PAGE_SIZE = 48


@for_everyone
def show_creator(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """The oldest first. The `name` may be written in any of the ways that items have it."""
    name = request.GET.get("name", "")[:500].replace("\0", "")
    if not (names := set(list_creators(name))):
        raise Http404
    items = (
        Item.objects.visible().search(name).order_by(F("year").asc(nulls_last=True), "search_key")
    )
    keys = [
        key for key, text in items.values_list("pk", "creator") if names <= {*list_creators(text)}
    ]
    return _show(request, viewer, name, "The oldest first", keys)


@for_everyone
def show_series(request: HttpRequest, viewer: Viewer, item_id: int) -> HttpResponse:
    item = get_object_or_404(Item.objects.visible(), pk=item_id)
    name = name_series(item.title, item.group)
    return _show(request, viewer, name, "In the order of the series", list_volumes(item.pk))


def _show(
    request: HttpRequest, viewer: Viewer, name: str, order: str, item_ids: Sequence[int]
) -> HttpResponse:
    if not item_ids:
        raise Http404
    page = Paginator(item_ids, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"name": name, "order": order, "page": page, "cards": viewer.show_keys(page)}
    return render(request, "pages/works.html", context)
