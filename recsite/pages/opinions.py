"""Rating and dismissing. With htmx the control updates in place; without, the page reloads."""

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from ratings import writing
from ratings.models import Item
from recsite.pages.viewer import Viewer, for_members, is_htmx


@require_POST
@for_members
def give_opinion(request: HttpRequest, viewer: Viewer, item_id: int) -> HttpResponse:
    """`opinion` is a value on the scale, or "clear", "dismiss" or "restore"."""
    rater = viewer.own_rater
    own = Q(pk__in=rater.ratings.values("item")) | Q(pk__in=rater.dismissals.values("item"))
    item = get_object_or_404(Item.objects.filter(Q(hidden=False) | own), pk=item_id)
    opinion = request.POST.get("opinion", "")

    def confirm(text: str, undo: str = "") -> None:
        address = reverse("opinion", args=[item.pk])
        messages.success(request, text, extra_tags=undo and f"{address} {undo}")

    earlier = rater.ratings.filter(item=item).first()
    # A purchase cannot be brought back by rating, so changing one has no undo.
    undo = "clear" if earlier is None else "" if earlier.value is None else repr(earlier.value)
    if opinion == "clear":
        writing.erase(rater.ratings.filter(item=item))
        confirm(f"Removed your rating of {item}.", undo if earlier else "")
    elif opinion == "dismiss":
        writing.dismiss([(rater.pk, item.pk)])
        confirm(f"You won’t be offered {item} again.", undo="restore")
    elif opinion == "restore":
        rater.dismissals.filter(item=item).delete()
        confirm(f"{item} can be recommended again.")
    else:
        try:
            writing.rate(rater=rater, item=item, value=float(opinion))
            confirm(f"Saved your rating of {item}.", undo)
        except ValueError:
            messages.error(request, f"A rating is a number from {viewer.scale}.")

    if is_htmx(request):
        response = render(request, "pages/_opinion_given.html", {"card": viewer.make_card(item)})
        return trigger_client_event(response, "opinion")
    back = request.headers.get("Referer", "")
    return redirect(back if url_has_allowed_host_and_scheme(back, request.get_host()) else "home")
