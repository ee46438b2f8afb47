from django import forms
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from ratings.models import Category, Item
from recommender.engine.ranking.filters import Query
from recommender.serving.shelves import choose_starters, likes_anything
from recsite.pages.paging import MarkField, rewind
from recsite.pages.viewer import Viewer, for_members, is_htmx

OFFERED_CATEGORIES = 30
STARTERS = 18
GOAL = 5


class StartersForm(forms.Form):
    category = forms.ModelMultipleChoiceField(Category.objects.all(), required=False)
    page = forms.IntegerField(min_value=1, max_value=1000, required=False)
    since = MarkField()


@for_members
def pick_categories(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    sized = Category.objects.filter(items__hidden=False).annotate(size=Count("items"))
    categories = sorted(sized.order_by("-size", "name")[:OFFERED_CATEGORIES], key=str)
    if len(categories) < 2:
        return redirect("starters")
    return render(request, "pages/welcome.html", {"categories": categories})


@for_members
def rate_starters(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    rated = len(viewer.person.ratings)
    context: dict[str, object] = {"rated": rated, "goal": GOAL, "missing": max(GOAL - rated, 0)}
    context["lacks_likes"] = rated and not likes_anything(viewer.person)
    if is_htmx(request):
        return render(request, "pages/_progress.html", context)
    form = StartersForm(request.GET)
    if not form.is_valid():
        return redirect("welcome")
    page = form.cleaned_data["page"] or 1
    category_ids = [category.pk for category in form.cleaned_data["category"]]
    person, context["since"] = rewind(viewer, form.cleaned_data["since"])
    keys = choose_starters(person, Query(STARTERS, (page - 1) * STARTERS, category_ids))
    if not keys and not request.GET:
        return redirect("home" if Item.objects.visible().exists() else "upload_history")
    context["cards"] = list(map(viewer.make_card, Item.objects.in_order(keys)))
    context["next_page"] = page + 1 if len(keys) == STARTERS else None
    return render(request, "pages/starters.html", context)
