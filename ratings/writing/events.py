"""The SQL that adds incoming events to the log, on SQLite and PostgreSQL alike."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from django.db.models import QuerySet

from ratings.errors import InputError
from ratings.models import Event, EventType, Rater
from ratings.models.events import INTEREST, UNDATED
from ratings.writing.counts import Counts
from ratings.writing.purchases import settle, show_as_ratings
from ratings.writing.staging import Batch, sort_out
from ratings.writing.transactions import changing, delete_in_turns

MAX_AMOUNT = 1e15  # of a quantity or a price, so that no sum can overflow


class EventRow(NamedTuple):
    user: str  # "" for a guest
    item: str
    type: str
    timestamp: float | None = None
    order: str = ""
    quantity: float | None = None
    price: float | None = None
    list: str = ""


# An order may have several lines for one item, which add up. Lines that are alike in all but their
# time are one line, sent twice.
_ADD_UP = """
    SELECT rater, item, type, min("timestamp") AS "timestamp", "order", sum(quantity) AS quantity,
        CASE WHEN min(price) = max(price) THEN min(price)
            ELSE sum(price * coalesce(quantity, 1)) / sum(coalesce(quantity, 1) + 0 * price)
        END AS price,
        max(list) AS list, sum(copies) AS copies
    FROM (
        SELECT rater, item, type, min("timestamp") AS "timestamp", "order", quantity, price,
            max(list) AS list, count(*) AS copies
        FROM {source} AS raw
        GROUP BY rater, item, type, "order", CASE WHEN "order" = '' THEN "timestamp" END,
            quantity, price
    ) AS line
    GROUP BY rater, item, type, "order", CASE WHEN "order" = '' THEN "timestamp" END
"""
# A return that names only its order is by whoever bought the item in that order. The keys are
# materialised, or a planner may join the log by the item alone, and read all its events.
_KEYED = """(WITH keyed AS MATERIALIZED (
    SELECT ratings_item.id AS item_id, coalesce(ratings_rater.id, CASE WHEN type = 'return' THEN (
        SELECT min(rater_id) FROM ratings_event AS sold WHERE sold.item_id = ratings_item.id
            AND sold.type = 'purchase' AND sold."order" = incoming."order"
    ) END, 0) AS rater_key, type, "timestamp", "order", quantity, price, list, copies
    FROM {rows} JOIN ratings_item ON ratings_item.external_id = incoming.item
    LEFT JOIN ratings_rater ON ratings_rater.external_id = incoming.rater
) SELECT * FROM keyed) AS new"""
_SAME_PAIR = "stored.item_id = new.item_id AND coalesce(stored.rater_id, 0) = new.rater_key"
_SAME_TIME = f'coalesce(stored."timestamp", {UNDATED}) = coalesce(new."timestamp", {UNDATED})'
# A purchase that is known only by its time, as `export_ratings` gives it, is the same as one of
# that time in an order, whichever arrives first.
_IS_PLAINER = f"""
    new.type = 'purchase' AND new."order" <> '' AND {_SAME_PAIR} AND {_SAME_TIME}
    AND stored.type = 'purchase' AND stored."order" = '' AND stored.quantity IS NULL
"""
# A return that named only its order, and arrived before the purchase, was taken for a guest's.
_IS_EARLY_RETURN = """
    new.type = 'purchase' AND new."order" <> '' AND rater_key <> 0
    AND guests.item_id = new.item_id AND coalesce(guests.rater_id, 0) = 0
    AND guests.type = 'return' AND guests."order" = new."order"
"""
_IS_RETURN = f"""
    {_SAME_PAIR} AND stored.type = 'return' AND (rater_key <> 0 OR stored."order" = new."order")
"""
_SURVEY = f"""
    SELECT count(*), coalesce(sum(copies), 0),
        count(*) FILTER (WHERE type = 'purchase'), count(*) FILTER (WHERE type = 'return'),
        sum((SELECT count(*) FROM ratings_event AS stored WHERE {_IS_PLAINER})),
        sum((SELECT count(*) FROM ratings_event AS guests WHERE {_IS_EARLY_RETURN})),
        sum((SELECT count(*) FROM ratings_event AS stored WHERE {_IS_RETURN}))
    FROM {_KEYED}
"""
_DROP_PLAINER = f"""
    DELETE FROM ratings_event WHERE id IN (
        SELECT stored.id FROM {_KEYED} CROSS JOIN ratings_event AS stored WHERE {_IS_PLAINER}
    )
"""
_INSERT = f"""
    INSERT INTO ratings_event
        (rater_id, item_id, type, "timestamp", "order", quantity, price, list, is_cancelled)
    SELECT nullif(rater_key, 0), item_id, type, "timestamp", "order", quantity, price, list, false
    FROM {_KEYED}
    WHERE type <> 'purchase' OR "order" <> '' OR quantity IS NOT NULL OR NOT EXISTS (
        SELECT 1 FROM ratings_event AS stored
        WHERE {_SAME_PAIR} AND stored.type = 'purchase' AND stored."order" > '' AND {_SAME_TIME}
    )
    -- Every writer locks in one order, so none deadlocks.
    ORDER BY rater_key, item_id, "timestamp", type, "order"
    ON CONFLICT DO NOTHING
"""
_CORRECT = f"""
    UPDATE ratings_event AS stored
    SET quantity = coalesce(new.quantity, stored.quantity),
        price = coalesce(new.price, stored.price),
        list = coalesce(nullif(stored.list, ''), new.list)
    FROM {_KEYED}
    WHERE {_SAME_PAIR} AND stored.type = new.type AND stored."order" = new."order"
        AND (new."order" <> '' OR {_SAME_TIME})
        AND (new.quantity <> coalesce(stored.quantity, -1e300)
            OR new.price <> coalesce(stored.price, -1e300)
            OR (stored.list = '' AND new.list <> ''))
"""
_EARLY_RETURNS = f"""
    SELECT guests.id, rater_key FROM {_KEYED} CROSS JOIN ratings_event AS guests
    WHERE {_IS_EARLY_RETURN} AND NOT EXISTS (
        SELECT 1 FROM ratings_event AS stored
        WHERE {_SAME_PAIR} AND stored.type = 'return' AND stored."order" = new."order"
    )
"""
_BOUGHT = f"SELECT DISTINCT rater_key, item_id FROM {_KEYED} WHERE type = 'purchase'"
_RETURNED = f"""
    SELECT DISTINCT rater_key, item_id FROM {_KEYED}
    WHERE EXISTS (SELECT 1 FROM ratings_event AS stored WHERE {_IS_RETURN})
"""
_FIND = f"""
    SELECT (SELECT external_id FROM ratings_rater WHERE id = stored.rater_id), stored."timestamp",
        stored."order", stored.quantity, stored.price, stored.list
    FROM {_KEYED} CROSS JOIN ratings_event AS stored
    WHERE {_SAME_PAIR} AND stored.type = new.type
        AND CASE WHEN new."order" = '' THEN {_SAME_TIME} ELSE stored."order" = new."order" END
    ORDER BY stored."order" LIMIT 1
"""


class _Survey(NamedTuple):
    """What a batch has, and what it meets in the log. This says which statements it needs."""

    events: int
    rows: int  # as they were given, with repeats
    purchases: int
    returns: int
    plainer_purchases: int | None
    early_returns: int | None
    stored_returns: int | None


class EventBatch(Batch):
    COLUMNS = {
        "rater": "text",
        "item": "text",
        "type": "text",
        "timestamp": "float8",
        "order": "text",
        "quantity": "float8",
        "price": "float8",
        "list": "text",
    }
    SORTING = _ADD_UP
    TALLY = "copies"
    KEY = 'rater, item, type, "order"'
    ORDER = 'rater, item, "timestamp"'

    def store(self) -> Counts:
        """An event that is already stored takes the new quantity and price, if they are given."""
        survey = _Survey(*self.fetch(_SURVEY)[0])
        replaced = self.change(_DROP_PLAINER) if survey.plainer_purchases else 0
        inserted = self.change(_INSERT)
        corrected = self.change(_CORRECT) if inserted < survey.events else 0
        if survey.purchases:
            self.change(show_as_ratings(_BOUGHT))
        for key, rater_id in self.fetch(_EARLY_RETURNS) if survey.early_returns else ():
            Event.objects.filter(pk=key).update(rater=rater_id)
        if survey.returns or survey.early_returns or survey.stored_returns:
            settle(self.fetch(_RETURNED))
        created = max(inserted - replaced, 0)
        unchanged = int(survey.rows) - inserted - corrected
        return Counts(created, inserted - created + corrected, unchanged)


def check_event(row: EventRow) -> EventRow:
    """Return the row as it is stored, in which a purchase of a negative quantity is a return."""
    if not (row.user or row.order):
        raise InputError("an event needs a user, or a guest's order")
    if abs(row.price or 0) > MAX_AMOUNT or abs(row.quantity or 0) > MAX_AMOUNT:
        raise InputError(f"a quantity or a price may be at most {MAX_AMOUNT:g}")
    if row.quantity is None or row.quantity > 0:
        return row
    if row.quantity == 0 or row.type not in (EventType.PURCHASE, EventType.RETURN):
        raise InputError(f"a {row.type} cannot have the quantity {row.quantity:g}")
    return row._replace(type=EventType.RETURN.value, quantity=-row.quantity)


def add_up_events(rows: Iterable[EventRow]) -> list[EventRow]:
    """Without storing any, return the events that these rows would be stored as."""
    names = ", ".join(f'"{name}"' for name in EventBatch.COLUMNS)
    query = f'SELECT {names} FROM {{rows}} ORDER BY {EventBatch.ORDER}, type, "order"'
    return [EventRow(*row) for row in sort_out(EventBatch, rows, query)]


def find_event(row: EventRow) -> EventRow:
    """Return the event that this row was stored as, or was found to repeat."""
    ((user, *details),) = sort_out(EventBatch, [row], _FIND)
    return EventRow(user or "", row.item, row.type, *details)


def read_rows(events: QuerySet[Event]) -> Iterator[EventRow]:
    """Yield stored events as the rows that would store them again."""
    rows: Any = events.values_list("rater__external_id", "item__external_id", *EventRow._fields[2:])
    for user, *rest in rows.iterator(chunk_size=10_000):
        yield EventRow(user or "", *rest)


@changing()
def erase_events(events: QuerySet[Event]) -> None:
    trades = events.filter(type__in=[EventType.PURCHASE, EventType.RETURN])
    pairs = {(rater_id or 0, item_id) for rater_id, item_id in trades.values_list("rater", "item")}
    events.delete()
    settle(pairs)


def prune_views(before: float) -> None:
    """Delete old views, anonymous visitors' old carts and saves, and visitors who have nothing."""
    visitors, old = Rater.objects.visitors(), Event.objects.filter(timestamp__lt=before)
    delete_in_turns(old.filter(type=EventType.VIEW))
    delete_in_turns(old.filter(type__in=INTEREST, rater__in=visitors))
    nothing = {relation.name: None for relation in Rater._meta.related_objects}
    delete_in_turns(visitors.filter(account=None, **nothing), shared=False)
