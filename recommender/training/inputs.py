"""The snapshot of the database that all the tasks of one run learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import Case, IntegerField, When
from django.db.models.functions import Coalesce

from ratings.models import Category, Event, Item, Membership, Rating, Scale
from recommender.engine.arrays import Array
from recommender.engine.data.catalogue import ItemIndex
from recommender.engine.data.history import Kind, date_by_order, is_had
from recommender.engine.data.log import EventLog
from recommender.queries import KINDS, read_columns, to_levels
from recommender.records import Ragged

MAX_HISTORY = 5000  # rows, since the work for a person grows with the square of their number


@dataclass(frozen=True)
class Export:
    item_ids: Array
    log: EventLog
    scale_steps: int
    categories: Ragged
    groups: Ragged


def read_items() -> ItemIndex:
    return ItemIndex(read_columns(Item.objects.order_by("pk"), id=np.int64)[0])


def read_log(index: ItemIndex) -> EventLog:
    """Return the ratings that have values, and the events that still stand."""
    ratings = read_columns(
        Rating.objects.valued(), rater_id=np.int64, item_id=np.int64, value=float, timestamp=float
    )
    kind = Case(*(When(type=type_, then=int(kind)) for type_, kind in KINDS.items()))
    user = Coalesce("rater", 0, output_field=IntegerField())
    events = read_columns(
        Event.objects.standing().trusted().annotate(user=user, kind=kind).order_by("pk"),
        user=np.int64,
        item_id=np.int64,
        timestamp=float,
        kind=np.int8,
        order=str,
    )
    ratings[1], events[1] = index.locate(ratings[1]), index.locate(events[1])
    log = build_log(ratings, events, Scale.load(), len(index))
    return _keep_newest(log.select(log.items >= 0))  # an item may be newer than the index


def _keep_newest(log: EventLog) -> EventLog:
    """Keep each person's newest ratings and purchases, and apart from those their other events."""
    if np.diff(log.starts).max(initial=0) <= MAX_HISTORY:
        return log
    kept, had = np.empty(len(log), bool), is_had(log.kinds)
    for rows in (had, ~had):
        kept[rows] = log.select(rows).count_later() < MAX_HISTORY
    return log.select(kept)


def build_log(
    ratings: Sequence[Array], events: Sequence[Array], scale: Scale, item_count: int
) -> EventLog:
    """Join columns of ratings (user, item, value, time) and events (user, item, time, kind, order).

    Users and orders are numbers, of which 0 stands for a guest, or for no order.
    """
    raters, rated, values, rating_times = ratings
    users, items, times, kinds, orders = events
    # Orders are numbered by their first rows. Two users' orders may have the same id.
    keys = orders * (2 * users + 1)  # an odd factor keeps distinct hashes distinct, overflow or not
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    orders = np.where(orders == 0, 0, firsts[which] + 1)
    times = date_by_order(orders * (kinds == Kind.PURCHASE), times)
    return EventLog.build(
        np.append(raters, np.where(users == 0, -orders, users)),
        np.append(rated, items),
        np.append(to_levels(values, scale), np.full(len(items), np.nan)),
        np.append(rating_times, times),
        item_count,
        np.append(np.full(len(rated), Kind.RATING, np.int8), kinds),
        np.append(np.zeros(len(rated), np.int32), orders),
    )


def read_categories(index: ItemIndex) -> dict[Category, Array]:
    category_ids, item_ids = read_columns(
        Membership.objects.order_by("category_id"), category_id=np.int64, item_id=np.int64
    )
    items = index.locate(item_ids)
    category_ids, items = category_ids[items >= 0], items[items >= 0]
    return {
        category: items[slice(*category_ids.searchsorted([category.pk, category.pk + 1]))]
        for category in Category.objects.all()
    }
