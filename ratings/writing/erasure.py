"""Delete people, with everything that shows that they were here."""

from itertools import batched
from typing import Any

from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.db.models import QuerySet
from django.dispatch import Signal

from ratings.models import Event, Item, Rater, Rating, Upload
from ratings.writing.transactions import changing

ERASED = "(deleted)"
KEYS_A_QUERY = 900

raters_erased = Signal()


@changing()
def erase_raters(raters: QuerySet[Rater]) -> None:
    """Delete raters with all that they rated, did and uploaded. Their accounts stay."""
    histories = Upload.objects.filter(kind=Upload.Kind.HISTORY)
    for accounts in batched(
        raters.exclude(account=None).values_list("account", flat=True), KEYS_A_QUERY
    ):
        histories.filter(owner__in=accounts).delete()
    added = Item.objects.added_by_uploads()
    # An upload that is under way may have added items whose ratings are still to come.
    suspects = added.filter(ratings__rater__in=raters) if histories.unfinished().exists() else added
    keys = set(suspects.values_list("pk", flat=True))
    raters.delete()
    raters_erased.send(Rater)
    for batch in batched(keys, KEYS_A_QUERY):
        Item.objects.filter(pk__in=batch, ratings=None, events=None).delete()
    anonymise_admin_history()


@changing()
def erase_accounts(accounts: QuerySet[User]) -> None:
    """Delete accounts with their raters."""
    erase_raters(Rater.objects.filter(account__in=accounts))
    accounts.delete()
    anonymise_admin_history()


def anonymise_admin_history() -> None:
    """Take the names of deleted accounts, raters, ratings and events out of the admin's history."""
    model: Any
    for model in (User, Rater, Rating, Event):
        kind = ContentType.objects.get_for_model(model)
        named = LogEntry.objects.filter(content_type=kind).exclude(object_repr=ERASED)
        for batch in batched(set(named.values_list("object_id", flat=True)), KEYS_A_QUERY):
            existing = model.objects.filter(pk__in=batch).values_list("pk", flat=True)
            if gone := set(batch) - set(map(str, existing)):
                named.filter(object_id__in=gone).update(object_repr=ERASED)
