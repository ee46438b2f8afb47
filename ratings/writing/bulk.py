"""Writing many rows at once, in each database's fastest way."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched, chain
from typing import Any

from django.db import connection, transaction
from django.db.models import Model

from ratings.writing.counts import Counts

SQLITE_VALUES = 5000  # in one statement

_THOUGHT_SMALL = """
    SELECT oid::regclass::text FROM pg_class
    WHERE oid = ANY(%s::regclass[]) AND reltuples BETWEEN 0 AND 1000
"""
_PLAIN_INDEXES = """
    SELECT name, sql FROM sqlite_master WHERE tbl_name = %s AND sql LIKE 'CREATE INDEX %%'
"""


def list_placeholders(row_count: int, width: int, mark: str = "%s") -> str:
    return ", ".join([f"({', '.join([mark] * width)})"] * row_count)


def insert_rows(table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> int:
    """Return how many there were. The connection is free for other queries between batches."""
    quote = connection.ops.quote_name
    target, count = f"{quote(table)} ({', '.join(map(quote, columns))})", 0
    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if is_sqlite:  # indexes are written all over, and sorting can use a second core
            cursor.execute("PRAGMA cache_size = -65536")
            cursor.execute("PRAGMA threads = 2")
        for batch in batched(rows, SQLITE_VALUES // len(columns) if is_sqlite else 20_000):
            if is_sqlite:  # Django would take longer to convert the marks than SQLite to insert
                values = list_placeholders(len(batch), len(columns), "?")
                statement = f"INSERT INTO {target} VALUES {values}"
                connection.connection.execute(statement, [*chain(*batch)])
            else:
                with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                    for row in batch:
                        copy.write_row(row)
            count += len(batch)
    return count


def refresh_statistics(tables: list[str]) -> None:
    """Have PostgreSQL look again at the tables that it takes for nearly empty.

    They may have filled up since. It would join them by nested loops, and take minutes a batch.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(_THOUGHT_SMALL, [tables])
            if small := [name for (name,) in cursor.fetchall()]:
                cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(small)}")


def create_missing(model: type[Model], field: str, values: Sequence[str]) -> Counts:
    """Make sure that there is a row for each value of a unique field."""
    rows = model._default_manager
    known = rows.filter(**{f"{field}__in": values}).values_list(field, flat=True)
    new = sorted(set(values) - set(known))
    rows.bulk_create([model(**{field: value}) for value in new], ignore_conflicts=True)
    return Counts(created=len(new), unchanged=len(values) - len(new))


@contextmanager
def postponing_indexes(table: str) -> Iterator[None]:
    """Drop a table's non-unique indexes for the block: SQLite builds one faster than it adds to it.

    If the block fails, the rollback brings them back.
    """
    if connection.vendor != "sqlite":
        yield
        return
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        cursor.execute(_PLAIN_INDEXES, [table])
        indexes = dict(cursor.fetchall())
        for name in indexes:
            cursor.execute(f"DROP INDEX {connection.ops.quote_name(name)}")
        yield
        for definition in indexes.values():
            cursor.execute(definition)
