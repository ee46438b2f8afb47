"""What members may do in a group. A refusal is an InputError with words for the member."""

from collections import defaultdict
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import QuerySet

from ratings.errors import InputError
from ratings.models import Item
from recommender.serving.lists import MAX_GROUP
from recsite.groups.models import Group, Member, Vote
from recsite.models.accounts import make_token

MAX_MEMBERSHIPS = 30  # of one account
MAX_VOTES = 20  # of one member


class Candidate(NamedTuple):
    item: Item
    voters: list[Member]


def start(account: User, name: str) -> Group:
    """A second post of the form finds the group that the first one made."""
    if member := Member.objects.filter(account=account, group__name=name).first():
        return member.group
    _check_memberships(account)
    group = Group.objects.create(name=name)
    group.members.create(account=account)
    return group


def join(group: Group, account: User) -> None:
    _check_memberships(account)
    if group.members.count() >= MAX_GROUP:
        raise InputError(f"This group is full: it has {MAX_GROUP} members.")
    group.members.create(account=account)


def leave(member: Member) -> None:
    member.delete()
    delete_empty_groups()


def delete_empty_groups() -> None:
    Group.objects.filter(members=None).delete()


def remove(leader: Member, member_id: int) -> None:
    """The link changes too, or they could come straight back."""
    renew_link(leader)
    leader.group.members.filter(pk=member_id).exclude(pk=leader.pk).delete()


def renew_link(leader: Member) -> None:
    _check_leads(leader)
    Group.objects.filter(pk=leader.group_id).update(token=make_token())


def vote(member: Member, item: Item) -> None:
    if member.group.choices.filter(item=item).exists():
        raise InputError(f"The group has already chosen {item}.")
    if (
        _select_open_votes(member.group).filter(member=member).exclude(item=item).count()
        >= MAX_VOTES
    ):
        raise InputError(f"You have {MAX_VOTES} votes here. Take one back first.")
    member.votes.get_or_create(item=item)


def choose(member: Member, item: Item) -> None:
    """The leader may settle on any item, and anyone on one that all have voted for."""
    group = member.group
    if Vote.objects.filter(member__group=group, item=item).count() < group.members.count():
        _check_leads(member)
    if not group.choices.filter(item=item).exists():
        group.choices.create(item=item)


def take_back(leader: Member, item_id: int) -> None:
    """The item returns to the shortlist with its votes."""
    _check_leads(leader)
    leader.group.choices.filter(item=item_id).delete()


def list_shortlist(group: Group) -> list[Candidate]:
    """The most votes first, and then the earliest."""
    voters = defaultdict(list)
    for one in _select_open_votes(group).select_related("item", "member__account"):
        voters[one.item].append(one.member)
    return sorted((Candidate(*pair) for pair in voters.items()), key=lambda one: -len(one.voters))


def _select_open_votes(group: Group) -> QuerySet[Vote]:
    votes = Vote.objects.filter(member__group=group, item__hidden=False)
    return votes.exclude(item__in=group.choices.values("item"))


def _check_leads(member: Member) -> None:
    if member != member.group.members.first():
        raise InputError("Only the group’s leader can do that.")


def _check_memberships(account: User) -> None:
    if Member.objects.filter(account=account).count() >= MAX_MEMBERSHIPS:
        raise InputError(f"You are in {MAX_MEMBERSHIPS} groups. Leave one first.")
