"""Make one of two users, or of two items. Where both have a rating, the usual rules choose."""

import re
from collections import defaultdict

from django.db.models import QuerySet
from django.dispatch import Signal

from ratings.errors import InputError
from ratings.models import CategoryEdit, Dismissal, EventType, Item, Rater, Rating, UploadRow
from ratings.models.opinions import VISITOR_ID
from ratings.writing.catalogue import FIELDS, check_item, delete_items, store_items
from ratings.writing.categories import record_edits
from ratings.writing.events import EventRow, read_rows
from ratings.writing.incoming import Row
from ratings.writing.merging import RatingRow
from ratings.writing.opinions import dismiss, store_ratings
from ratings.writing.transactions import changing

# Sent with `other` and `into`, for apps that keep rows of their own about raters or items.
rater_merging, item_merging = Signal(), Signal()


@changing()
def merge_raters(other: Rater, into: Rater) -> None:
    """Move all that the other did, and any account, and delete it."""
    if other == into:
        raise InputError("a user cannot be merged into itself")
    if other.account_id and into.account_id:
        raise InputError(f"{other} and {into} both have an account; delete or unlink one first")
    rows: list[Row] = [(into.external_id, *row[1:]) for row in _read_ratings(other.ratings.all())]
    rows += [event._replace(user=into.external_id) for event in read_rows(other.events.all())]
    store_ratings(rows)
    dismiss([(into.pk, key) for key in other.dismissals.values_list("item", flat=True)])
    other.former_ids.update(rater=into)
    if not other.is_made_for_account and not re.fullmatch(VISITOR_ID, other.external_id):
        into.former_ids.create(name=other.external_id)
    rater_merging.send(Rater, other=other, into=into)
    other.delete()
    if other.account_id:
        Rater.objects.filter(pk=into.pk).update(account=other.account_id)


@changing()
def merge_items(other: Item, into: Item) -> None:
    """Move all that people did with the other, fill gaps from its details, and delete it."""
    if other == into:
        raise InputError("an item cannot be merged into itself")
    record = {name: getattr(other, name) for name in FIELDS if getattr(into, name) in ("", None)}
    record["attributes"] = other.attributes | into.attributes
    record["categories"] = [one.name for item in (into, other) for one in item.categories.all()]
    record["aliases"] = [alias.name for item in (into, other) for alias in item.aliases.all()]
    store_items([check_item(record | {"external_id": into.external_id})])
    edited = CategoryEdit.objects.filter(item=other).values_list("category", flat=True)
    record_edits((into.pk, key) for key in edited)
    ratings = _read_ratings(other.ratings.all())
    rows: list[Row] = [(user, into.external_id, value, time) for user, _, value, time in ratings]
    store_ratings([*rows, *_move_events(other, into)])
    raters = Dismissal.objects.filter(item=other).values_list("rater", flat=True)
    dismiss([(key, into.pk) for key in raters])
    UploadRow.objects.filter(item=other).update(item=into)
    other.former_ids.update(item=into)
    into.former_ids.create(name=other.external_id)
    item_merging.send(Item, other=other, into=into)
    delete_items(Item.objects.filter(pk=other.pk))


@changing()
def link_account(rater: Rater, account_id: int | None) -> None:
    """Give a rater to an account, and merge into it what the account had rated before."""
    previous = Rater.objects.filter(account=account_id or 0).exclude(pk=rater.pk).first()
    if previous and previous.is_made_for_account:
        merge_raters(previous, into=rater)
    Rater.objects.filter(pk=rater.pk).update(account=account_id)


def _read_ratings(ratings: QuerySet[Rating]) -> list[RatingRow]:
    """Those with no value follow from the purchases."""
    fields = ["rater__external_id", "item__external_id", "value", "timestamp"]
    return list(ratings.filter(value__isnull=False).values_list(*fields))


def _move_events(other: Item, into: Item) -> list[EventRow]:
    """Where both items were bought or returned at once, the two lines become one."""
    lines = defaultdict(list)
    for item in (other, into):
        events = list(read_rows(item.events.all()))
        bought = {(e.user, e.order): e.quantity for e in events if e.type == EventType.PURCHASE}
        for event in events:
            if (
                event.type == EventType.RETURN
                and event.order
                and (event.user, event.order) in bought
            ):
                # With no quantity, it would undo the other item's line too.
                event = event._replace(
                    quantity=event.quantity or bought[event.user, event.order] or 1
                )
            lines[event.user, event.type, event.order or event.timestamp].append(event)
    return [_add_up(events)._replace(item=into.external_id) for events in lines.values()]


def _add_up(events: list[EventRow]) -> EventRow:
    if len(events) == 1 or events[0].type not in (EventType.PURCHASE, EventType.RETURN):
        return events[0]
    priced = [(event.quantity or 1, event.price) for event in events if event.price is not None]
    price = sum(n * each for n, each in priced) / sum(n for n, _ in priced) if priced else None
    return events[0]._replace(quantity=sum(event.quantity or 1 for event in events), price=price)
