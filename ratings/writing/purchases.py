"""What follows from the log: which purchases were returned, and what each rater has bought."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import batched
from typing import NamedTuple

from django.db import connection

from ratings.models import Event, EventType
from ratings.models.events import INTEREST, UNDATED

Pair = tuple[int, int]  # a rater's key, or 0 for guests, and an item's

PAIRS_AT_A_TIME = 500
DAY = 86_400

# CROSS JOIN keeps SQLite from reading the whole log in order to look up the pairs.
_OF_PAIR = "event.item_id = pair.item_id AND coalesce(event.rater_id, 0) = pair.rater_key"
_EVENTS = f"""
    SELECT rater_key, pair.item_id, event.id, is_cancelled, type, "timestamp", "order", quantity
    FROM ({{pairs}}) AS pair CROSS JOIN ratings_event AS event {{hint}}
    WHERE {_OF_PAIR} AND type = %s ORDER BY event.id
"""
_DROP_UNBOUGHT = f"""
    DELETE FROM ratings_rating WHERE id IN (
        SELECT rating.id FROM ({{pairs}}) AS pair CROSS JOIN ratings_rating AS rating
        WHERE rating.rater_id = pair.rater_key AND rating.item_id = pair.item_id AND value IS NULL
            AND NOT EXISTS (
                SELECT 1 FROM ratings_event AS event
                WHERE {_OF_PAIR} AND type = 'purchase' AND NOT is_cancelled
            )
    )
"""
_RECORD_PLAIN = """
    INSERT INTO ratings_event (rater_id, item_id, type, "timestamp", "order", list, is_cancelled)
    SELECT rater_id, item_id, 'purchase', "timestamp", '', '', false
    FROM ratings_rating WHERE value IS NULL ORDER BY id
"""


class Act(NamedTuple):
    """An event of one person and one item."""

    type: str
    timestamp: float | None
    order: str
    quantity: float | None

    @property
    def time(self) -> float:
        return UNDATED if self.timestamp is None else self.timestamp


def find_cancelled(acts: Sequence[Act], by_guests: bool = False) -> set[int]:
    """Return the positions of the purchases that were returned in full, and of what led to them.

    A return undoes the purchase in its order. If there is none, it undoes the latest ones before
    it, except among guests, who are different people. With no quantity, it undoes one purchase.
    """
    oldest_first = sorted(range(len(acts)), key=lambda n: acts[n].time)
    kept = {n: acts[n].quantity or 1 for n in oldest_first if acts[n].type == EventType.PURCHASE}
    by_order = {acts[n].order: n for n in kept if acts[n].order}
    returns = [acts[n] for n in oldest_first if acts[n].type == EventType.RETURN]
    for returned in sorted(returns, key=lambda act: act.order not in by_order):
        if returned.order in by_order:
            _take_back(returned.quantity, kept, [by_order[returned.order]])
        elif not by_guests:
            # A date with no time of day, or no date at all, could mean any time up to its end.
            end = math.inf if returned.timestamp is None else returned.time
            end += DAY - 1 if end % DAY == 0 else 0
            _take_back(returned.quantity, kept, (n for n in reversed(kept) if acts[n].time <= end))
    cancelled = {position for position, left in kept.items() if not left}
    if cancelled and not by_guests:
        last = max(acts[n].time for n in cancelled)
        cancelled |= {n for n, act in enumerate(acts) if act.type in INTEREST and act.time <= last}
    return cancelled


def _take_back(quantity: float | None, kept: dict[int, float], purchases: Iterable[int]) -> None:
    """Lower what is kept of each purchase in turn, by this quantity in all, or by a whole one."""
    for purchase in purchases:
        if taken := min(kept[purchase], quantity or math.inf):
            kept[purchase] = round(kept[purchase] - taken, 9)
            if not (quantity := quantity and round(quantity - taken, 9)):
                return


def settle(pairs: Iterable[Pair]) -> None:
    """Work out afresh which of these pairs' events stand, and their ratings with no value."""
    for batch in batched(sorted(pairs), PAIRS_AT_A_TIME):
        values = ", ".join(f"({rater_key:d}, {item_id:d})" for rater_key, item_id in batch)
        query = f"SELECT column1 AS rater_key, column2 AS item_id FROM (VALUES {values}) AS given"
        with connection.cursor() as cursor:
            events = []
            for type_ in EventType.values:  # apart, so that each query is a look-up
                cursor.execute(_EVENTS.format(pairs=query, hint=_hint_index()), [type_])
                events += cursor.fetchall()
            _mark_cancelled(events)
            cursor.execute(_DROP_UNBOUGHT.format(pairs=query))
            cursor.execute(show_as_ratings(query, may_go_back=True))


def show_as_ratings(pairs: str, may_go_back: bool = False) -> str:
    """Return SQL that gives each unrated pair a rating with no value, as of its last purchase.

    `pairs` is a query for `rater_key` and `item_id`. Unless it may go back, a rating's time only
    advances, since a concurrent writer may have stored a later purchase that this one cannot see.
    """
    return f"""
        INSERT INTO ratings_rating AS rating (rater_id, item_id, "timestamp")
        SELECT rater_key, pair.item_id, max("timestamp")
        FROM ({pairs}) AS pair CROSS JOIN ratings_event AS event {_hint_index()}
        WHERE {_OF_PAIR} AND rater_key <> 0 AND type = 'purchase' AND NOT is_cancelled
        GROUP BY rater_key, pair.item_id ORDER BY rater_key, pair.item_id
        ON CONFLICT (rater_id, item_id) DO UPDATE SET "timestamp" = excluded."timestamp"
        WHERE rating.value IS NULL AND coalesce(excluded."timestamp", {UNDATED})
            {"<>" if may_go_back else ">"} coalesce(rating."timestamp", {UNDATED})
    """


def record_plain_purchases() -> None:
    """Give an event to each rating with no value, for data from before there were events."""
    with connection.cursor() as cursor:
        cursor.execute(_RECORD_PLAIN)


def _hint_index() -> str:
    """Given hundreds of pairs, SQLite would rather index the whole log anew."""
    return "INDEXED BY event_once" if connection.vendor == "sqlite" else ""


def _mark_cancelled(rows: Iterable[Sequence]) -> None:
    """The rows are those of _EVENTS."""
    by_pair = defaultdict(list)
    for rater_key, item_id, key, is_cancelled, *act in rows:
        by_pair[rater_key, item_id].append((key, is_cancelled, Act(*act)))
    changes = defaultdict(list)
    for (rater_key, _), events in by_pair.items():
        cancelled = find_cancelled([act for *_, act in events], by_guests=not rater_key)
        for position, (key, was_cancelled, _) in enumerate(events):
            if was_cancelled != (position in cancelled):
                changes[position in cancelled].append(key)
    for is_cancelled, keys in changes.items():
        for batch in batched(keys, 900):
            Event.objects.filter(pk__in=batch).update(is_cancelled=is_cancelled)
