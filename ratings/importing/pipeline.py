"""Imports read and check a whole file first, so a bad file changes nothing.

They then store it in short transactions, so that the site's other writers never wait for long.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from django.db import transaction

from ratings.importing.events import has_events, open_ratings, read_rated
from ratings.importing.formats.delimited import Source, Table, open_table
from ratings.importing.movielens import Dataset
from ratings.importing.report import Report
from ratings.importing.rows import ITEMS, find_scale, item_parser
from ratings.models import Scale
from ratings.writing.bulk import batched
from ratings.writing.catalogue import BATCH_ITEMS, ItemRecord, store_items
from ratings.writing.counts import Counts
from ratings.writing.incoming import Row, stage
from ratings.writing.opinions import is_scale_fixed
from ratings.writing.staging import Batch
from ratings.writing.transactions import changing, split_into_turns

T = TypeVar("T")


class ScaleChangedError(Exception):
    """The site's scale was set or fixed after the rows had been converted to another."""


def import_items(source: Source, report: Report) -> None:
    table = open_table(source, ITEMS)
    store_item_records(_validate_items(table, item_parser(table), report), report)


def import_ratings(source: Source, scale: Scale | None, report: Report) -> None:
    table = open_ratings(source)
    _import_rated(table, scale or find_scale(table), (), report)


def import_dataset(dataset: Dataset, report: Report) -> None:
    records = _validate_items(dataset.items, dataset.parse_item, report)
    _import_rated(dataset.ratings, dataset.scale, records, report)


def store_item_records(records: Iterable[ItemRecord], report: Report) -> None:
    _store_in_turns("items", batched(records, BATCH_ITEMS), store_items, report)


def store_rating_rows(
    read: Callable[[Scale], Iterable[Row]],
    items: Iterable[ItemRecord],
    report: Report,
    proposed: Scale | None = None,
    create_items: bool = True,
    counted_as: str = "ratings",
) -> Scale:
    """Store the items, and the rows that `read` gives for a scale. Return that scale.

    The site takes the proposed scale if it has no rating yet. Someone may give the first one
    while the file is being read, so it may have to be read again for another scale.
    """
    items = iter(items)  # stored once, however often the ratings are read
    while True:
        scale = (
            proposed if proposed and report.may_set_scale and not is_scale_fixed() else Scale.load()
        )
        before = [*report.notes], [*report.rejections], report.rejected

        def merge(batch: Batch, scale: Scale = scale) -> Counts:
            _require_scale(scale, may_set=scale is proposed)
            return batch.merge(create_items)

        try:
            with stage(read(scale)) as batches:
                store_item_records(items, report)
                _store_in_turns(counted_as, batches, merge, report)
            return scale
        except ScaleChangedError:
            report.notes, report.rejections, report.rejected = before
            report.counts.pop(counted_as, None)


def _validate_items(
    table: Table, parse: Callable[[list[str]], ItemRecord], report: Report
) -> Iterator[ItemRecord]:
    """Read the file once to check it, and return a second reading of its good rows."""
    row_counts = Counter(record["external_id"] for record in report.read(table, parse))
    if repeated := sum(count > 1 for count in row_counts.values()):
        report.notes.append(
            f"Items with several rows: {repeated:,}. Their categories and aliases were joined; "
            "in other columns the last value that is not blank counts."
        )
    return _join_repeats(Report(skip_invalid=True).read(table, parse), row_counts)


def _join_repeats(records: Iterable[ItemRecord], row_counts: Counter[str]) -> Iterator[ItemRecord]:
    """Yield one record an item. A database's export often has a row for each category."""
    unfinished: dict[str, ItemRecord] = {}
    for record in records:
        id_ = record["external_id"]
        joined = unfinished.setdefault(id_, {})
        for key, value in record.items():
            if isinstance(value, list):
                joined.setdefault(key, []).extend(value)
            elif isinstance(value, dict):
                given = {name: cell for name, cell in value.items() if cell is not None}
                joined[key] = value | joined.get(key, {}) | given
            elif value or isinstance(value, float) or key not in joined:
                joined[key] = value
        row_counts[id_] -= 1
        if row_counts[id_] <= 0:
            yield unfinished.pop(id_)


def _import_rated(
    table: Table, declared: Scale | None, items: Iterable[ItemRecord], report: Report
) -> None:
    given = declared or Scale.load()
    site = store_rating_rows(
        lambda site: read_rated(table, given, site, report),
        items,
        report,
        declared,
        counted_as="events" if has_events(table) and "rating" not in table.positions else "ratings",
    )
    if str(given) != str(site):
        report.notes.append(f"Ratings are converted from {given} to the site's {site}.")


def _require_scale(scale: Scale, may_set: bool) -> None:
    if scale.notation != Scale.load().notation:
        if not may_set or is_scale_fixed():
            raise ScaleChangedError
        scale.save()


def _store_in_turns(
    kind: str, batches: Iterable[T], store: Callable[[T], Counts], report: Report
) -> None:
    for turn in split_into_turns(batches):
        with transaction.atomic():
            with changing():
                report.on_turn()
                counts = sum(map(store, turn), report.counts.get(kind, Counts()))
            transaction.set_rollback(report.dry_run)
        report.counts[kind] = counts
