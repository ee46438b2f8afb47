"""Changes to opinions, for pages, the API and the admin alike."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import batched

from django.db.models import QuerySet

from ratings.errors import InputError
from ratings.models import Dismissal, Event, EventType, Item, Rater, Rating, Scale
from ratings.writing.counts import Counts
from ratings.writing.events import EventRow
from ratings.writing.incoming import Row, stage
from ratings.writing.purchases import settle
from ratings.writing.transactions import changing

CLOCK_TOLERANCE = 60  # seconds by which a client's clock may run ahead of ours
EARLIEST_TIME = -2208988800  # the start of 1900


def read_clock() -> float:
    return round(time.time(), 6)  # whole microseconds survive an export


def read_epoch(number: float) -> float:
    """Return Unix time in seconds, given seconds or, for a date since 1973, milliseconds."""
    return check_time(round(number / 1000 if abs(number) >= 1e11 else number, 6))


def check_time(timestamp: float, tolerance: float = CLOCK_TOLERANCE) -> float:
    if timestamp > time.time():
        if timestamp > time.time() + tolerance:
            raise InputError("the time is in the future")
        return read_clock()  # or it would outrank what the person says next
    if not timestamp >= EARLIEST_TIME:
        raise InputError("the time is before 1900")
    return timestamp


def store_ratings(rows: Iterable[Row], create_items: bool = True) -> Counts:
    """Store validated ratings and events, all or none.

    A caller that has found all their items under the same lock need not have any created.
    """
    with stage(rows) as batches, changing(shared=True, savepoint=False):
        return sum((batch.merge(create_items) for batch in batches), Counts())


@changing(shared=True)
def rate(*, rater: Rater, item: Item, value: float | None) -> None:
    if value is not None:
        Scale.load().validate(value)
    store_ratings([(rater.external_id, item.external_id, value, read_clock())])


@changing()
def erase_ratings(ratings: QuerySet[Rating]) -> None:
    """Delete ratings, and all the events of the same raters and items."""
    items_by_rater = defaultdict(list)
    for rater_id, item_id in ratings.values_list("rater", "item").iterator():
        items_by_rater[rater_id].append(item_id)
    ratings.delete()
    for rater_id, item_ids in items_by_rater.items():
        for batch in batched(item_ids, 900):
            Event.objects.filter(rater=rater_id, item__in=batch).delete()


@changing(shared=True)
def replace_rating(*, rater: Rater, item: Item, rows: Iterable[Row] = ()) -> None:
    """Delete a rating but keep the events, so a purchase stays one. Then store these rows."""
    rater.ratings.filter(item=item).delete()
    settle([(rater.pk, item.pk)])
    store_ratings(rows)


@changing(shared=True)
def undismiss(dismissals: QuerySet[Dismissal]) -> None:
    dismissals.delete()


@changing(shared=True)
def dismiss(pairs: Sequence[tuple[int, int]]) -> Counts:
    """Record "not interested" for each pair of a rater's key and an item's key."""
    theirs = Dismissal.objects.filter(rater__in={rater_id for rater_id, _ in pairs})
    new = sorted(set(pairs) - set(theirs.values_list("rater", "item")))
    rows = [Dismissal(rater_id=rater_id, item_id=item_id) for rater_id, item_id in new]
    Dismissal.objects.bulk_create(rows, ignore_conflicts=True)
    return Counts(created=len(new), unchanged=len(pairs) - len(new))


@changing(shared=True)
def save_for_later(*, rater: Rater, item: Item) -> None:
    undismiss(rater.dismissals.filter(item=item))
    if not rater.events.filter(item=item, type=EventType.SAVE).exists():
        store_ratings([EventRow(rater.external_id, item.external_id, EventType.SAVE, read_clock())])


@changing(shared=True)
def unsave(*, rater: Rater, item: Item) -> None:
    rater.events.filter(item=item, type=EventType.SAVE).delete()


def is_scale_fixed() -> bool:
    """Whether any rating has a value, after which the scale's ends cannot move."""
    return Rating.objects.valued().exists()
