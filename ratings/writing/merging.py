"""The SQL that merges incoming ratings into the stored ones, on SQLite and PostgreSQL alike.

Of two rows for the same rater and item, the winner is the one that has a value; failing that,
the one with the later timestamp, undated counting as earliest; failing that, the later arrival.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from django.db import connection

from ratings.models import Item
from ratings.writing.bulk import insert_rows, list_placeholders
from ratings.writing.counts import Conflict, Counts
from ratings.writing.transactions import changing

# The rater's id, the item's id, the value on the site's scale, and Unix time.
RatingRow = tuple[str, str, float | None, float | None]

INLINE_ROWS = 1000  # up to here, a temporary table costs more than it saves
BATCH_ROWS = 5000


def _precedence(table: str) -> list[str]:
    """The expressions by which rows are compared: the greater row wins."""
    return [f"{table}.value IS NOT NULL", f'coalesce({table}."timestamp", -1e300)']


def _differ(one: str, other: str, column: str) -> str:
    return f'coalesce({one}."{column}", -1e300) <> coalesce({other}."{column}", -1e300)'


_NAMES = ["arrival", "rater", "item", "value", "timestamp"]
_COLUMNS = ", ".join(f'"{name}"' for name in _NAMES)
_TYPED_COLUMNS = 'arrival bigint, rater text, item text, value float8, "timestamp" float8'
_INLINE = """(
    SELECT column1 AS arrival, column2 AS rater, column3 AS item,
        CAST(column4 AS float8) AS value, CAST(column5 AS float8) AS "timestamp"
    FROM (VALUES {values}) AS given
)"""
# Place 1 is the winner among the incoming rows for one rater and item.
_RANK = f"""
    SELECT {_COLUMNS}, row_number() OVER (
        PARTITION BY rater, item ORDER BY {" DESC, ".join(_precedence("raw"))} DESC, arrival DESC
    ) AS place
    FROM {{source}} AS raw
"""
_KEYED = """
    {rows} JOIN ratings_rater ON ratings_rater.external_id = incoming.rater
    JOIN ratings_item ON ratings_item.external_id = incoming.item
"""
_WITH_STORED = f"""
    {_KEYED} LEFT JOIN ratings_rating AS stored
        ON stored.rater_id = ratings_rater.id AND stored.item_id = ratings_item.id
"""
_WINNERS = f"SELECT {_COLUMNS} FROM {{rows}} WHERE place = 1"
_ADD_RATERS = """
    INSERT INTO ratings_rater (external_id) SELECT DISTINCT rater FROM {rows}
    WHERE NOT EXISTS (SELECT 1 FROM ratings_rater WHERE external_id = rater)
    ORDER BY rater ON CONFLICT DO NOTHING
"""
_UNKNOWN_ITEMS = """
    SELECT DISTINCT item FROM {rows}
    WHERE NOT EXISTS (SELECT 1 FROM ratings_item WHERE external_id = item) ORDER BY item
"""
_COUNT = f"""
    SELECT count(*), count(*) FILTER (WHERE place = 1 AND stored.id IS NULL) FROM {_WITH_STORED}
"""
_UPSERT = f"""
    INSERT INTO ratings_rating AS stored (rater_id, item_id, value, "timestamp")
    SELECT ratings_rater.id, ratings_item.id, value, "timestamp" FROM {_KEYED} WHERE place = 1
    ORDER BY incoming.rater, incoming.item -- every writer locks in one order, so none deadlocks
    ON CONFLICT (rater_id, item_id) DO UPDATE
    SET value = excluded.value, "timestamp" = excluded."timestamp"
    WHERE ({", ".join(_precedence("excluded"))}) >= ({", ".join(_precedence("stored"))})
        AND ({_differ("excluded", "stored", "value")}
            OR {_differ("excluded", "stored", "timestamp")})
"""
_CONFLICTS = f"""
    SELECT arrival, rater, item, incoming.value, incoming."timestamp",
        stored.value, stored."timestamp"
    FROM {_WITH_STORED}
    WHERE stored.value IS NOT NULL AND {_differ("incoming", "stored", "value")} ORDER BY arrival
"""


@dataclass(frozen=True)
class Batch:
    """A query for incoming rows. Of those for one rater and item, the winner has `place` 1."""

    query: str
    params: Sequence[Any] = ()

    def read_winners(self) -> list[Any]:
        """Return (arrival, rater, item, value, timestamp) for each row that wins."""
        with self._execute(_WINNERS) as cursor:
            return cursor.fetchall()

    @changing(shared=True)
    def merge(self, create_items: bool = True) -> Counts:
        """Store the rows, creating unknown raters. Unknown items are created or passed over."""
        if create_items:
            self._create_items()
        with self._execute(_ADD_RATERS), self._execute(_COUNT) as cursor:
            total, created = cursor.fetchone()
        with self._execute(_UPSERT) as cursor:
            changed = cursor.rowcount
        created = min(created, changed)  # another writer may have stored the same row meanwhile
        counts = Counts(created, changed - created, total - changed)
        if changed < total:
            with self._execute(_CONFLICTS) as cursor:
                counts.note_conflicts([Conflict(*row) for row in cursor.fetchall()])
        return counts

    def _create_items(self) -> None:
        with self._execute(_UNKNOWN_ITEMS) as cursor:
            items = [Item(external_id=external_id) for (external_id,) in cursor.fetchall()]
        for item in items:
            item.refresh_search_key()
        Item.objects.bulk_create(items, batch_size=1000, ignore_conflicts=True)

    @contextmanager
    def _execute(self, statement: str) -> Iterator[Any]:
        with connection.cursor() as cursor:
            cursor.execute(statement.format(rows=f"({self.query}) AS incoming"), self.params)
            yield cursor


@contextmanager
def stage(rows: Iterable[RatingRow]) -> Iterator[list[Batch]]:
    """Read all the rows, holding no lock, and yield them in batches that can be merged apart."""
    numbered = ((arrival, *row) for arrival, row in enumerate(rows))
    head = list(islice(numbered, INLINE_ROWS + 1))
    if len(head) <= INLINE_ROWS:
        source = _INLINE.format(values=list_placeholders(len(head), 5))
        yield [Batch(_RANK.format(source=source), [*chain(*head)])] if head else []
        return
    with connection.cursor() as cursor:
        # A failure inside a transaction forbids cleaning up, so the next use does it instead.
        _drop_staging(cursor)
        cursor.execute(f"CREATE TEMPORARY TABLE unranked ({_TYPED_COLUMNS})")
        count = insert_rows("unranked", _NAMES, chain(head, numbered))
        types, suffixes = connection.data_types, connection.data_types_suffix
        number = f"number {types['BigAutoField']} PRIMARY KEY {suffixes['BigAutoField']}"
        cursor.execute(f"CREATE TEMPORARY TABLE ranked ({number}, {_TYPED_COLUMNS}, place bigint)")
        cursor.execute(f"INSERT INTO ranked ({_COLUMNS}, place) {_RANK.format(source='unranked')}")
        cursor.execute("ANALYZE ranked")
        query = "SELECT * FROM ranked WHERE number > %s AND number <= %s"
        yield [Batch(query, [n, n + BATCH_ROWS]) for n in range(0, count, BATCH_ROWS)]
        _drop_staging(cursor)


def pick_winners(rows: Iterable[RatingRow]) -> list[RatingRow]:
    """Without storing any, return the rows that would win, in their order of arrival."""
    with stage(rows) as batches:
        winners = sorted(row for batch in batches for row in batch.read_winners())
    return [row[1:] for row in winners]


def _drop_staging(cursor: Any) -> None:
    cursor.execute("DROP TABLE IF EXISTS unranked")
    cursor.execute("DROP TABLE IF EXISTS ranked")
