"""Votes follow an item when it is merged, and are their member's to download."""

from collections.abc import Iterator
from typing import Any

from django.contrib.auth.models import User
from django.dispatch import receiver

from ratings.models import Item
from ratings.writing.duplicates import item_merging
from recsite.groups.models import Choice, Member, Vote


@receiver(item_merging)
def move_votes(other: Item, into: Item, **kwargs: Any) -> None:
    Vote.objects.filter(item=other).exclude(member__votes__item=into).update(item=into)
    Choice.objects.filter(item=other).update(item=into)


def tabulate_groups(account: User) -> Iterator[Any]:
    yield ["group", "item_voted_for", "title"]
    fields = ["group__name", "votes__item__external_id", "votes__item__title"]
    yield from Member.objects.filter(account=account).values_list(*fields)
