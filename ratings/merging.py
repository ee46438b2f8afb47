"""The SQL that merges incoming ratings into the stored ones, on SQLite and PostgreSQL alike.

Of two rows for the same rater and item, the winner is the one that has a value; failing that,
the one with the later timestamp, undated counting as earliest; failing that, the later arrival.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from django.db import connection, transaction

from ratings.bulk import Counts, insert_rows, list_placeholders, postponing_indexes
from ratings.models import Item, Rating, Revision

# The rater's id, the item's id, the value on the site's scale, and Unix time.
RatingRow = tuple[str, str, float | None, float | None]

INLINE_ROWS = 1000  # up to here, a temporary table costs more than it saves

_COLUMNS = ["arrival", "rater", "item", "value", "moment"]
_WINNERS = """
    SELECT arrival, rater, item, value, moment FROM (
        SELECT arrival, rater, item,
            CAST(value AS double precision) AS value, CAST(moment AS double precision) AS moment,
            row_number() OVER (
                PARTITION BY rater, item
                ORDER BY value IS NULL, moment DESC NULLS LAST, arrival DESC
            ) AS place
        FROM incoming
    ) AS ranked WHERE place = 1
"""
_ADD_RATERS = """
    INSERT INTO ratings_rater (external_id)
    SELECT DISTINCT rater FROM winners
    WHERE NOT EXISTS (SELECT 1 FROM ratings_rater WHERE external_id = rater)
    ORDER BY rater ON CONFLICT DO NOTHING
"""
_UNKNOWN_ITEMS = """
    SELECT item FROM (SELECT DISTINCT item FROM winners) AS named
    WHERE NOT EXISTS (SELECT 1 FROM ratings_item WHERE external_id = item) ORDER BY item
"""
_JOINED = """
    FROM winners
    JOIN ratings_rater ON ratings_rater.external_id = winners.rater
    JOIN ratings_item ON ratings_item.external_id = winners.item
"""
_COUNT_STORED = """
    SELECT count(*) FROM winners, ratings_rater, ratings_item, ratings_rating
    WHERE ratings_rater.external_id = winners.rater AND ratings_item.external_id = winners.item
        AND rater_id = ratings_rater.id AND item_id = ratings_item.id
"""
_UPSERT = f"""
    INSERT INTO ratings_rating AS stored (rater_id, item_id, value, "timestamp")
    SELECT ratings_rater.id, ratings_item.id, value, moment {_JOINED}
    ORDER BY winners.rater, winners.item -- every writer locks in one order, so none deadlocks
    ON CONFLICT (rater_id, item_id) DO UPDATE
    SET value = excluded.value, "timestamp" = excluded."timestamp"
    WHERE (excluded.value IS NOT NULL, coalesce(excluded."timestamp", -1e300))
            >= (stored.value IS NOT NULL, coalesce(stored."timestamp", -1e300))
        AND (coalesce(excluded.value, -1e300), coalesce(excluded."timestamp", -1e300))
            <> (coalesce(stored.value, -1e300), coalesce(stored."timestamp", -1e300))
"""


@dataclass
class Staged:
    """Rows that are ready to merge: a table or WITH clause named `winners`, one row a pair."""

    row_count: int
    with_clause: str = ""
    params: Sequence[Any] = ()

    def read(self) -> list[RatingRow]:
        """The rows that a merge would store, in their order of arrival."""
        with connection.cursor() as cursor:
            query = "SELECT rater, item, value, moment FROM winners ORDER BY arrival"
            cursor.execute(self.with_clause + query, self.params)
            return cursor.fetchall()

    def merge(self) -> Counts:
        """Store the rows in one transaction, creating raters and items that are unknown."""
        if not self.row_count:
            return Counts()
        with transaction.atomic(), connection.cursor() as cursor:

            def run(statement: str) -> None:
                cursor.execute(self.with_clause + statement, self.params)

            run(_ADD_RATERS)
            run(_UNKNOWN_ITEMS)
            new_items = [Item(external_id=external_id) for (external_id,) in cursor.fetchall()]
            for item in new_items:
                item.refresh_search_key()
            Item.objects.bulk_create(new_items, batch_size=1000, ignore_conflicts=True)
            run(f"SELECT count(*) - ({_COUNT_STORED}) FROM winners")
            (created,) = cursor.fetchone()
            # The slice stops the count early on a large site.
            mostly_new = created > INLINE_ROWS and created > Rating.objects.all()[:created].count()
            with postponing_indexes("ratings_rating") if mostly_new else nullcontext():
                run(_UPSERT)
                changed = _count_changes(cursor)
            if changed:
                Revision.advance("ratings", *(["catalogue"] if new_items else []))
        created = min(created, changed)  # another writer may have stored the same row meanwhile
        return Counts(created, changed - created, self.row_count - changed)


@contextmanager
def stage(rows: Iterable[RatingRow]) -> Iterator[Staged]:
    """Read all the rows without holding any lock, so that people can go on rating meanwhile."""
    numbered = ((arrival, *row) for arrival, row in enumerate(rows))
    head = list(islice(numbered, INLINE_ROWS + 1))
    if len(head) <= INLINE_ROWS:
        incoming = f"({', '.join(_COLUMNS)}) AS (VALUES {list_placeholders(len(head), 5)})"
        clause = f"WITH incoming {incoming}, winners AS ({_WINNERS}) "
        yield Staged(len(head), clause, list(chain.from_iterable(head)))
        return
    with connection.cursor() as cursor:
        # A failure inside a transaction forbids cleaning up, so the next use does it instead.
        _drop_staging(cursor)
        cursor.execute(
            "CREATE TEMPORARY TABLE incoming"
            " (arrival bigint, rater text, item text, value double precision,"
            " moment double precision)"
        )
        row_count = insert_rows("incoming", _COLUMNS, chain(head, numbered))
        cursor.execute(f"CREATE TEMPORARY TABLE winners AS {_WINNERS}")
        cursor.execute("ANALYZE winners")
        yield Staged(row_count)
        _drop_staging(cursor)


def rank_claim(value: float | None, moment: float | None) -> tuple[bool, float]:
    """The same precedence for rows that are not stored: a stable sort puts the winner last."""
    return value is not None, -math.inf if moment is None else moment


def _count_changes(cursor: Any) -> int:
    if connection.vendor == "sqlite":  # its driver counts nothing for a statement that opens WITH
        cursor.execute("SELECT changes()")
        return int(cursor.fetchone()[0])
    return int(cursor.rowcount)


def _drop_staging(cursor: Any) -> None:
    cursor.execute("DROP TABLE IF EXISTS incoming")
    cursor.execute("DROP TABLE IF EXISTS winners")
