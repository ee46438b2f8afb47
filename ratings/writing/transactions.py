"""The transactions in which ratings and the catalogue change.

Whatever is checked inside `changing()` stays true until the block ends, and any change there to
ratings, events or the catalogue advances the `Revision`, which refreshes caches and calls for
training.
"""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

from ratings.models import CatalogueEdit, Category, Event, Item, Rating, Revision

LOCK_KEY = 0x7265637369746501  # any number that other users of the database are unlikely to lock
TURN_SECONDS = 0.5
PAUSE_SECONDS = 0.11  # a writer that waits for SQLite tries again every 0.1 s
DELETED_AT_A_TIME = 5000
KEPT_EDITS = 10_000
MAX_EDITED_ITEMS = 20_000  # past these, it is as quick to read the whole catalogue

# Which of the revision's stamps a write to each table advances.
_STAMPS = {
    Rating._meta.db_table: "ratings",
    Event._meta.db_table: "ratings",
    Item._meta.db_table: "catalogue",
    Category._meta.db_table: "catalogue",
    Item.categories.through._meta.db_table: "catalogue",
}
_WRITE = re.compile(r'\s*(?:INSERT (?:OR IGNORE )?INTO|UPDATE|DELETE FROM) "?(\w+)')


@dataclass
class EditedItems:
    """The keys of the items that have changed."""

    restocked: set[int] = field(default_factory=set)  # only in ways that no model learns from
    described: set[int] = field(default_factory=set)


class _WriteRecorder:
    """A database execute wrapper that notes the stamps of the tables in which rows changed."""

    def __init__(self) -> None:
        self.stamps: set[str] = set()
        self.edited = EditedItems()

    def __call__(self, execute: Callable[..., Any], sql: str, *args: Any) -> Any:
        result = execute(sql, *args)
        if (write := _WRITE.match(sql)) and write[1] in _STAMPS:
            cursor = args[-1]["cursor"]
            # SQLite counts the rows of a statement with RETURNING only once they are fetched.
            if cursor.rowcount or cursor.description:
                self.stamps.add(_STAMPS[write[1]])
        return result


@contextmanager
def changing(*, shared: bool = False, savepoint: bool = True) -> Iterator[None]:
    """Run the block in a transaction that holds the site's write lock.

    A block that only adds or removes opinions may share the lock with others of its kind, since
    none takes away an item, rater or scale that another has checked. Readers never wait.
    A nested block runs under the outer one's lock, so that must be shared only if all may be.
    If it has no savepoint, its failure undoes the outer one too.
    """
    if _find_recorder():
        with transaction.atomic(savepoint=savepoint):
            yield
        return
    with transaction.atomic():
        if connection.vendor == "postgresql":  # SQLite has one writer at a time in any case
            lock = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
            with connection.cursor() as cursor:
                # Compiling a batch's statements would take ten times as long as running them.
                cursor.execute(f"SELECT {lock}({LOCK_KEY}), set_config('jit', 'off', true)")
        recorder = _WriteRecorder()
        with connection.execute_wrapper(recorder):
            yield
        if not transaction.get_rollback():
            _advance_revision(recorder.stamps, recorder.edited)


@contextmanager
def editing_items() -> Iterator[EditedItems]:
    """Like `changing`, for a block that says which items it changes, and changes no others."""
    with changing():
        recorder = _find_recorder()
        assert recorder
        unnamed = recorder.stamps & {"catalogue"}
        yield recorder.edited
        recorder.stamps = recorder.stamps - {"catalogue"} | unnamed


def split_into_turns[T](batches: Iterable[T]) -> Iterator[Iterator[T]]:
    """Divide long work into turns of TURN_SECONDS, between which other writers get the lock.

    Give each turn a transaction of its own. Its clock starts when its first batch is taken.
    """
    remaining = iter(batches)

    def take_turn(first: T) -> Iterator[T]:
        deadline = time.monotonic() + TURN_SECONDS
        yield first
        while time.monotonic() < deadline and (batch := next(remaining, None)) is not None:
            yield batch

    for number, first in enumerate(remaining):
        if number and connection.vendor == "sqlite":  # PostgreSQL keeps a fair queue
            time.sleep(PAUSE_SECONDS)
        yield take_turn(first)


def delete_in_turns(rows: QuerySet[Any], shared: bool = True) -> None:
    keys = rows.values_list("pk", flat=True)
    for turn in split_into_turns(iter(lambda: list(keys[:DELETED_AT_A_TIME]), [])):
        with changing(shared=shared):
            for batch in turn:
                rows.filter(pk__in=batch).delete()


def _find_recorder() -> _WriteRecorder | None:
    return next((w for w in connection.execute_wrappers if isinstance(w, _WriteRecorder)), None)


def _advance_revision(stamps: set[str], edited: EditedItems) -> None:
    count = len(edited.restocked) + len(edited.described)
    is_named = "catalogue" not in stamps and 0 < count <= MAX_EDITED_ITEMS
    stamps = stamps | {"catalogue"} if edited.described else stamps
    stamps = stamps | {"edits"} if count or "catalogue" in stamps else stamps
    if is_named:
        previous = Revision.objects.select_for_update().get_or_create(pk=1)[0].edits
        edit = CatalogueEdit.objects.create(
            previous=previous,
            stamp=Revision.advance(*stamps),
            restocked_ids=list(edited.restocked),
            described_ids=list(edited.described),
        )
        CatalogueEdit.objects.filter(pk__lte=edit.pk - KEPT_EDITS).delete()
    elif stamps:
        Revision.advance(*stamps)
