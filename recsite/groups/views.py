from dataclasses import replace
from functools import partial

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from ratings.errors import InputError
from ratings.models import Item, Rater
from ratings.search import find_items
from ratings.writing.transactions import changing
from recommender.engine.ranking.filters import Query
from recommender.serving.lists import recommend_to_group
from recommender.serving.people import Person
from recommender.serving.shelves import for_pages
from recsite.accounts.mail import find_origin
from recsite.groups import choosing
from recsite.groups.models import Group, Member
from recsite.pages.browse import BrowseForm, list_matches
from recsite.pages.viewer import Card, Viewer, for_members

PICKS = 12


class GroupForm(forms.Form):
    name = forms.CharField(label="Name of a new group", max_length=80)


KeyField = partial(forms.IntegerField, required=False, min_value=1, max_value=2**63 - 1)


class ActionForm(forms.Form):
    """Each button of a group's page posts one of these, with an item's or a member's key."""

    vote = KeyField()
    unvote = KeyField()
    choose = KeyField()
    take_back = KeyField()
    remove = KeyField()


@for_members
def list_groups(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = GroupForm(request.POST or None)
    if form.is_valid():
        try:
            with changing():
                group = choosing.start(viewer.account, form.cleaned_data["name"])
            return redirect("group", group.pk)
        except InputError as error:
            form.add_error(None, str(error))
    own = Group.objects.filter(pk__in=Member.objects.filter(account=viewer.account).values("group"))
    groups = own.annotate(size=Count("members")).order_by("name")
    return render(request, "groups/list.html", {"form": form, "groups": groups})


@for_members
def join_group(request: HttpRequest, viewer: Viewer, token: str) -> HttpResponse:
    group = Group.objects.filter(token=token).first()
    if not group:
        return render(request, "groups/link_spent.html", status=404)
    is_member = group.members.filter(account=viewer.account).exists
    if request.method == "POST":
        try:
            with changing():
                if not is_member():
                    choosing.join(group, viewer.account)
        except InputError as error:
            messages.error(request, str(error))
    if is_member():
        return redirect("group", group.pk)
    context = {"group": group, "leader": group.members.first(), "size": group.members.count()}
    return render(request, "groups/join.html", context)


@for_members
def show_group(request: HttpRequest, viewer: Viewer, group_id: int) -> HttpResponse:
    member = _find_member(viewer, group_id)
    group, form = member.group, BrowseForm(request.GET)
    members = list(group.members.select_related("account"))
    shortlist = choosing.list_shortlist(group)
    chosen = [one.item for one in group.choices.filter(item__hidden=False).select_related("item")]
    filters = form.cleaned_data if form.is_valid() else {}
    text, category = filters.get("q"), filters.get("category")
    query = Query(PICKS, category_ids=[category.pk] if category else [])
    found = find_items(text) if text else None
    if found:
        cards = viewer.show_items(list_matches(found, query))
    else:
        taken = [item.pk for item in [*chosen, *(candidate.item for candidate in shortlist)]]
        cards = _pick(viewer, members, replace(query, excluded_ids=taken))
    context = {
        "group": group,
        "member": member,
        "members": members,
        "is_leader": member == members[0],
        "link": find_origin(request) + reverse("join_group", args=[group.token]),
        "shortlist": shortlist,
        "form": form,
        "chosen": chosen,
        "found": found,
        "cards": cards,
    }
    return render(request, "groups/group.html", context)


@require_POST
@changing()
@for_members
def act(request: HttpRequest, viewer: Viewer, group_id: int) -> HttpResponse:
    member, form = _find_member(viewer, group_id), ActionForm(request.POST)
    keys, items = form.cleaned_data if form.is_valid() else {}, Item.objects.visible()
    if "leave" in request.POST:
        choosing.leave(member)
        messages.success(request, f"You have left {member.group}.")
        return redirect("groups")
    try:
        if keys.get("vote"):
            choosing.vote(member, item := get_object_or_404(items, pk=keys["vote"]))
            messages.success(request, f"{item} is on the shortlist, with your vote.")
        elif keys.get("unvote"):
            member.votes.filter(item=keys["unvote"]).delete()
        elif keys.get("choose"):
            choosing.choose(member, get_object_or_404(items, pk=keys["choose"]))
        elif keys.get("take_back"):
            choosing.take_back(member, keys["take_back"])
        elif keys.get("remove"):
            choosing.remove(member, keys["remove"])
            messages.success(request, "They are out of the group, and it has a new link.")
        elif "renew" in request.POST:
            choosing.renew_link(member)
            messages.success(request, "The group has a new link. The old one no longer works.")
    except InputError as error:
        messages.error(request, str(error))
    return redirect(reverse("group", args=[group_id], query=request.GET))


def _find_member(viewer: Viewer, group_id: int) -> Member:
    members = Member.objects.select_related("group")
    return get_object_or_404(members, group=group_id, account=viewer.account)


def _pick(viewer: Viewer, members: list[Member], query: Query) -> list[Card]:
    """Each card has the viewer's own predicted rating, and nothing of anyone else's."""
    raters = Rater.objects.filter(account__in=[member.account_id for member in members])
    people = Person.load_many(list(raters.values_list("pk", flat=True)))
    results = recommend_to_group(people, for_pages(query)).results
    return viewer.show_keys(result.item.pk for result in results)
