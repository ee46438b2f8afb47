from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from ratings import writing
from ratings.models import Item, Rater, Scale
from recommender.serving.lists import Query, recommend
from recommender.serving.people import Person


def _load_person(request: HttpRequest) -> Person:
    user = request.user
    return Person.load(Rater.objects.of(user).pk if user.is_authenticated else None)


def home(request: HttpRequest) -> HttpResponse:
    results = recommend(_load_person(request), Query(limit=18)).results
    personal = any(result.source != "popular" for result in results)
    context = {"results": results, "personal": personal, "scale": Scale.load()}
    return render(request, "pages/home.html", context)


def browse(request: HttpRequest) -> HttpResponse:
    items = Item.objects.visible().search(request.GET.get("q", "")).order_by("search_key", "pk")
    page = Paginator(items, 24).get_page(request.GET.get("page"))
    mine = {item_id: value for item_id, value, _ in _load_person(request).ratings}
    rows = [(item, mine.get(item.pk)) for item in page]
    return render(request, "pages/browse.html", {"page": page, "rows": rows, "scale": Scale.load()})


@require_POST
@login_required
def rate(request: HttpRequest, item_id: int) -> HttpResponse:
    assert request.user.is_authenticated
    item = get_object_or_404(Item.objects.visible(), pk=item_id)
    try:
        value = float(request.POST.get("value", ""))
        writing.rate(rater=Rater.objects.of(request.user), item=item, value=value)
    except ValueError:
        return HttpResponseBadRequest(f"A rating is a number from {Scale.load()}.")
    back = request.POST.get("next", "")
    return redirect(back if url_has_allowed_host_and_scheme(back, None) else "home")
