"""Incoming rows as SQL queries, so that whole batches are merged by a few statements."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, ClassVar

from django.db import connection

from ratings.models import Event, Item, Rater, Rating
from ratings.writing.bulk import insert_rows, list_placeholders, refresh_statistics
from ratings.writing.counts import Counts
from ratings.writing.transactions import editing_items

INLINE_ROWS = 1000  # up to here, a temporary table costs more than it saves
BATCH_ROWS = 5000

_ADD_RATERS = """
    INSERT INTO ratings_rater (external_id) SELECT rater
    FROM (SELECT DISTINCT rater FROM {rows}) AS named
    WHERE rater <> '' AND NOT EXISTS (SELECT 1 FROM ratings_rater WHERE external_id = rater)
    ORDER BY rater ON CONFLICT DO NOTHING RETURNING external_id
"""
_UNKNOWN_ITEMS = """
    SELECT DISTINCT item FROM {rows}
    WHERE NOT EXISTS (SELECT 1 FROM ratings_item WHERE external_id = item) ORDER BY item
"""
# Most rows have no repeat, and SQLite finds those that may much faster than it sorts out all.
_SORT_REPEATS = """
    WITH repeated AS MATERIALIZED (SELECT {key} FROM {given} GROUP BY {key} HAVING count(*) > 1),
        repeats AS (SELECT {given}.* FROM {given} JOIN repeated USING ({key}))
    SELECT * FROM ({sorting})
    UNION ALL
    SELECT {given}.*, 1 FROM {given} LEFT JOIN repeated USING ({key}) WHERE repeated.item IS NULL
"""


@dataclass
class Newcomers:
    """The ids of the users and items that storing some rows has created."""

    users: set[str] = field(default_factory=set)
    items: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Batch:
    """A query for incoming rows, which name a `rater` and an `item` by their ids."""

    COLUMNS: ClassVar[Mapping[str, str]]  # the name and SQL type of each column, as given
    SORTING: ClassVar[str]  # a query that sorts out the repeats among the rows of {source}
    TALLY: ClassVar[str]  # the integer column that this adds, which is 1 for a row with no repeat
    KEY: ClassVar[str]  # columns, never null, in which a row and its repeats agree
    ORDER: ClassVar[str]  # in which rows are divided into batches

    query: str
    params: Sequence[Any] = ()
    is_large: bool = False

    def merge(self, create_items: bool = True, newcomers: Newcomers | None = None) -> Counts:
        """Store the rows, creating unknown raters. Unknown items are created or passed over.

        Call this inside `changing()`.
        """
        newcomers = newcomers or Newcomers()
        if create_items and (ids := [id_ for (id_,) in self.fetch(_UNKNOWN_ITEMS)]):
            items = [Item(external_id=id_) for id_ in ids]
            for item in items:
                item.refresh_search_key()
            with editing_items() as edited:
                Item.objects.bulk_create(items, batch_size=1000, ignore_conflicts=True)
                edited.described.update(Item.objects.keys_of(ids).values())
            newcomers.items.update(ids)
        newcomers.users.update(id_ for (id_,) in self.fetch(_ADD_RATERS))
        self._refresh_statistics()
        counts = self.store()
        self._refresh_statistics()
        return counts

    def store(self) -> Counts:
        raise NotImplementedError

    def fetch(self, statement: str) -> list[Any]:
        """Run a query in which {rows} stands for this batch, as the table `incoming`.

        {order} stands for the columns that put its rows in their ORDER.
        """
        with connection.cursor() as cursor:
            cursor.execute(self._fill_in(statement), self.params)
            return cursor.fetchall()

    def change(self, statement: str) -> int:
        """Likewise run a statement, and return how many rows it changed."""
        with connection.cursor() as cursor:
            cursor.execute(self._fill_in(statement), self.params)
            return cursor.rowcount

    def _refresh_statistics(self) -> None:
        if self.is_large:
            refresh_statistics([model._meta.db_table for model in (Rater, Item, Rating, Event)])

    def _fill_in(self, statement: str) -> str:
        order = "number" if self.is_large else self.ORDER  # the same, but with no need to sort
        return statement.format(rows=f"({self.query}) AS incoming", order=order)


def sort_out(kind: type[Batch], rows: Iterable[Sequence[Any]], statement: str) -> list[Any]:
    """Without storing any rows, return what a query finds in the batches that they would make."""
    stage = Stage(kind, "trial")
    for row in rows:
        stage.add(row)
    found = [row for batch in stage.list_batches() for row in batch.fetch(statement)]
    stage.close()
    return found


class Stage:
    """Gathers rows of one kind, holding no lock. Many go to a temporary table."""

    def __init__(self, kind: type[Batch], name: str) -> None:
        self.kind, self._given, self._sorted = kind, f"given_{name}", f"sorted_{name}"
        self._rows: list[Sequence[Any]] = []
        self._has_tables = False

    def add(self, row: Sequence[Any]) -> None:
        self._rows.append(row)
        if len(self._rows) > INLINE_ROWS:
            self._spill()

    def list_batches(self) -> list[Batch]:
        """Return the rows in batches that can be merged apart."""
        if not self._has_tables:
            return [self._inline()] if self._rows else []
        self._spill()
        names = ", ".join(f'"{name}"' for name in [*self.kind.COLUMNS, self.kind.TALLY])
        ordered = f"SELECT * FROM ({self._sort_given()}) AS tallied ORDER BY {self.kind.ORDER}"
        with connection.cursor() as cursor:
            cursor.execute(f"INSERT INTO {self._sorted} ({names}) {ordered}")
            starts = range(0, cursor.rowcount, BATCH_ROWS)
            cursor.execute(f"ANALYZE {self._sorted}")
        query = f"SELECT * FROM {self._sorted} WHERE number > %s AND number <= %s"
        return [self.kind(query, [start, start + BATCH_ROWS], is_large=True) for start in starts]

    def close(self) -> None:
        if self._has_tables:
            with connection.cursor() as cursor:
                cursor.execute(f"DROP TABLE IF EXISTS {self._given}")
                cursor.execute(f"DROP TABLE IF EXISTS {self._sorted}")

    def _inline(self) -> Batch:
        if len(self._rows) == 1:  # with no repeats to sort out
            casts = ", ".join(f'CAST(%s AS {t}) AS "{n}"' for n, t in self.kind.COLUMNS.items())
            return self.kind(f"SELECT {casts}, 1 AS {self.kind.TALLY}", self._rows[0])
        columns = enumerate(self.kind.COLUMNS.items(), start=1)
        casts = ", ".join(f'CAST(column{n} AS {type_}) AS "{name}"' for n, (name, type_) in columns)
        values = list_placeholders(len(self._rows), len(self.kind.COLUMNS))
        source = f"(SELECT {casts} FROM (VALUES {values}) AS given)"
        return self.kind(self.kind.SORTING.format(source=source), [*chain(*self._rows)])

    def _sort_given(self) -> str:
        if connection.vendor != "sqlite":
            return self.kind.SORTING.format(source=self._given)
        sorting = self.kind.SORTING.format(source="repeats")
        return _SORT_REPEATS.format(given=self._given, key=self.kind.KEY, sorting=sorting)

    def _spill(self) -> None:
        if not self._has_tables:
            self._has_tables = True
            self.close()  # a failure inside a transaction forbids cleaning up, so that is done now
            types, suffixes = connection.data_types, connection.data_types_suffix
            number = f"{types['BigAutoField']} PRIMARY KEY {suffixes['BigAutoField']}"
            _create_table(self._given, self.kind.COLUMNS)
            tallied = {**self.kind.COLUMNS, self.kind.TALLY: "bigint"}
            _create_table(self._sorted, {"number": number, **tallied})
        insert_rows(self._given, list(self.kind.COLUMNS), self._rows)
        self._rows = []


def _create_table(table: str, columns: Mapping[str, str]) -> None:
    definitions = ", ".join(f'"{name}" {type_}' for name, type_ in columns.items())
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE TEMPORARY TABLE {table} ({definitions})")
