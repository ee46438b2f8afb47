"""Rate, save and dismiss. With htmx the control updates in place; without, the page reloads."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.core import signing
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import slugify
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from ratings.models import Item, Scale
from ratings.writing import opinions
from ratings.writing.events import EventRow, read_rows
from ratings.writing.transactions import changing
from recsite.pages.viewer import Viewer, for_members, is_htmx


@require_POST
@changing()
@for_members
def give_opinion(request: HttpRequest, viewer: Viewer, item_id: int) -> HttpResponse:
    """Store the posted `opinion`: a value, "clear", "dismiss", "restore", "save" or "unsave".

    A message's extra tags are the address and the `opinion` that its Undo button posts.
    """
    rater = viewer.own_rater
    own = Q(pk__in=rater.ratings.values("item")) | Q(pk__in=rater.dismissals.values("item"))
    if not (item := Item.objects.filter(Q(hidden=False) | own, pk=item_id).first()):
        return render(request, "pages/withdrawn.html", status=404)
    opinion = request.POST.get("opinion", "")
    rating = rater.ratings.filter(item=item)
    earlier = list(rating.valued().values_list("value", "timestamp"))
    undo = _offer_undo(request, viewer, item, earlier)
    if opinion == "clear" and not earlier and rating.exists():
        events = [row[2:] for row in read_rows(rater.events.filter(item=item))]
        opinions.erase_ratings(rating)
        messages.success(
            request,
            f"Removed {item} from your history.",
            _offer_undo(request, viewer, item, events),
        )
    elif opinion == "clear":
        opinions.replace_rating(rater=rater, item=item)
        messages.success(request, f"Removed your rating of {item}.", undo if earlier else "")
    elif opinion == "dismiss" and earlier:  # from a page that is older than the rating
        messages.info(request, f"You have rated {item}, so it won’t be offered anyway.")
    elif opinion == "dismiss":
        opinions.dismiss([(rater.pk, item.pk)])
        messages.success(
            request, f"You won’t be offered {item} again.", f"{request.get_full_path()} restore"
        )
    elif opinion == "save":
        opinions.save_for_later(rater=rater, item=item)
        messages.success(request, f"Saved {item} for later.", f"{request.get_full_path()} unsave")
    elif opinion == "unsave":
        opinions.unsave(rater=rater, item=item)
        messages.success(request, f"{item} is no longer saved.", f"{request.get_full_path()} save")
    elif opinion == "restore":
        opinions.undismiss(rater.dismissals.filter(item=item))
        messages.success(request, f"{item} can be recommended again.")
    else:
        try:
            # The site's scale may have been set since the page was shown.
            shown = Scale.parse(request.POST.get("scale", viewer.scale.notation))
            value = viewer.scale.convert(shown.validate(float(opinion)), shown)
            opinions.undismiss(rater.dismissals.filter(item=item))
            if not earlier or earlier[0][0] != value:  # a second press leaves the first one's Undo
                opinions.rate(rater=rater, item=item, value=value)
                messages.success(request, f"Saved your rating of {item}.", undo)
        except ValueError:
            messages.error(request, f"A rating is a number from {viewer.scale}.")
    return _respond(request, viewer, item)


@require_POST
@changing(shared=True)
@for_members
def undo_rating(request: HttpRequest, viewer: Viewer, item_id: int) -> HttpResponse:
    """Put a rating back as it was. The posted `opinion` is from `_offer_undo`."""
    try:
        said = _signer(viewer, item_id).unsign_object(request.POST.get("opinion", ""))
    except signing.BadSignature:
        raise Http404 from None
    item = get_object_or_404(Item, pk=item_id)
    pair = viewer.own_rater.external_id, item.external_id
    rows: list[Any] = [(*pair, *row) if len(row) == 2 else EventRow(*pair, *row) for row in said]
    opinions.replace_rating(rater=viewer.own_rater, item=item, rows=rows)
    messages.success(request, f"Undid the change to your rating of {item}.")
    return _respond(request, viewer, item)


def _offer_undo(
    request: HttpRequest, viewer: Viewer, item: Item, rows: Sequence[Sequence[object]]
) -> str:
    """Return an address, and signed rows to post to it: a rating's value and time, or events."""
    signed = _signer(viewer, item.pk).sign_object(rows, compress=True)
    return f"{reverse('undo', args=[item.pk], query=request.GET)} {signed}"


def _signer(viewer: Viewer, item_id: int) -> signing.Signer:
    return signing.Signer(salt=f"undo {viewer.own_rater.pk} {item_id} {viewer.scale}")


def _respond(request: HttpRequest, viewer: Viewer, item: Item) -> HttpResponse:
    if is_htmx(request):
        response = render(request, "pages/_opinion_given.html", {"card": viewer.make_card(item)})
        response["Recsite-Control"] = f"opinion-{item.pk}"
        return trigger_client_event(response, "opinion")
    back = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(back, request.get_host()):
        return redirect("home")
    return redirect(f"{back}#{spot}" if (spot := slugify(request.GET.get("spot", ""))) else back)
