"""Imports validate and stage first, then store in one transaction: a bad file changes nothing."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from django.db import transaction

from ratings.catalogue import ItemRecord, store_items
from ratings.importing.movielens import Dataset
from ratings.importing.report import Report
from ratings.importing.rows import ITEMS, RATINGS, find_scale, item_parser, rating_parser
from ratings.importing.tables import Source, Table, open_table
from ratings.merging import stage
from ratings.models import Scale
from ratings.writing import is_scale_fixed

Commit = Callable[[], AbstractContextManager[object]]  # opens the transaction that stores


def import_items(source: Source, report: Report, commit: Commit = transaction.atomic) -> None:
    table = open_table(source, ITEMS)
    records = _validate_items(table, item_parser(table), report)
    with _storing(report, commit):
        report.counts["items"] = store_items(records)


def import_ratings(
    source: Source, scale: Scale | None, report: Report, commit: Commit = transaction.atomic
) -> None:
    table = open_table(source, RATINGS)
    _import_rated(table, scale or find_scale(table), None, report, commit)


def import_dataset(dataset: Dataset, report: Report, commit: Commit = transaction.atomic) -> None:
    records = _validate_items(dataset.items, dataset.parse_item, report)
    _import_rated(dataset.ratings, dataset.scale, records, report, commit)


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
            elif value or key not in joined:
                joined[key] = value
        row_counts[id_] -= 1
        if row_counts[id_] <= 0:
            yield unfinished.pop(id_)


def _import_rated(
    table: Table,
    declared: Scale | None,
    items: Iterable[ItemRecord] | None,
    report: Report,
    commit: Commit,
) -> None:
    site = declared if declared and not is_scale_fixed() else Scale.load()
    if declared and str(declared) != str(site):
        report.notes.append(f"Ratings are converted from {declared} to the site's {site}.")
    rows = report.read(table, rating_parser(table, declared or site, site))
    with stage(rows) as staged, _storing(report, commit):
        if site is declared:
            site.save()
        if items is not None:
            report.counts["items"] = store_items(items)
        report.counts["ratings"] = staged.merge()


@contextmanager
def _storing(report: Report, commit: Commit) -> Iterator[None]:
    with commit(), transaction.atomic():
        yield
        transaction.set_rollback(report.dry_run)
