"""Imports read and check a whole file first, so a bad file changes nothing.

They then store it in short transactions, so that the site's other writers never wait for long.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import batched

from django.db import transaction

from ratings.errors import InputError
from ratings.importing.cells import shorten
from ratings.importing.formats.sources import Source
from ratings.importing.movielens import Dataset
from ratings.importing.planning.layouts import Kind
from ratings.importing.planning.plans import make_plan
from ratings.importing.report import Report
from ratings.importing.rows.events import has_events
from ratings.importing.rows.items import read_items
from ratings.importing.rows.ratings import RatingFile
from ratings.models import FormerId, Item, Scale
from ratings.models.catalogue import MEMBER_PREFIX
from ratings.writing.catalogue import BATCH_ITEMS, ItemRecord, find_limit, set_hidden, store_items
from ratings.writing.counts import Counts
from ratings.writing.events import EventRow
from ratings.writing.incoming import Row, stage
from ratings.writing.opinions import is_scale_fixed
from ratings.writing.staging import Batch, Newcomers
from ratings.writing.transactions import changing, split_into_turns


class ScaleChangedError(Exception):
    """The site's scale was set or fixed after the rows had been converted to another."""


@dataclass(frozen=True)
class Refresh:
    """How far an item file overrules what is stored."""

    hide_missing: bool = False
    hide_most: bool = False  # even if that is over half of the visible items
    replace_categories: bool = False  # and forget what staff did to them


def import_items(source: Source, report: Report, refresh: Refresh = Refresh()) -> None:
    items = read_items(report.add_plan(make_plan(source, Kind.ITEMS)), report)
    records: Iterable[ItemRecord] = items.records
    if merged := {old: new for old, new in FormerId.objects.of_items().items() if old in items.ids}:
        records = (record for record in records if record["external_id"] not in merged)
        items.ids.update(merged.values())
        report.notes.append(f"Left out because they were merged into others: {len(merged):,}.")
    missing = []
    if (refresh.hide_missing or refresh.hide_most) and "" in items.ids:
        report.notes.append("Nothing was hidden, since a rejected row could mean any item.")
    elif refresh.hide_missing or refresh.hide_most:
        missing = _list_missing(items.ids, refresh.hide_most)
        records = ({"hidden": False} | record for record in records)
        report.notes.append(f"Hidden because the file lacks them: {len(missing):,}.")
    store_item_records(records, report, refresh.replace_categories)
    write_in_turns(
        batched(missing, BATCH_ITEMS),
        lambda keys: set_hidden(Item.objects.filter(pk__in=keys), True),
        report,
    )


def import_ratings(source: Source, scale: Scale | None, report: Report) -> None:
    plan = report.add_plan(make_plan(source, Kind.RATINGS))
    _import_rated(RatingFile(plan, scale), (), report)


def import_dataset(dataset: Dataset, report: Report) -> None:
    items = read_items(dataset.items, report, dataset.parse_item)
    newcomers = _import_rated(RatingFile(dataset.ratings, dataset.scale), items.records, report)
    newcomers.items -= items.ids  # a dry run has forgotten them by the time it reaches the ratings


def store_item_records(
    records: Iterable[ItemRecord], report: Report, replace_categories: bool = False
) -> None:
    store = partial(store_items, edits="undo" if replace_categories else "keep")
    _store_in_turns("items", batched(records, BATCH_ITEMS), store, report)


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
            return batch.merge(create_items, report.newcomers)

        try:
            with stage(read(scale)) as batches:
                store_item_records(items, report)
                _store_in_turns(counted_as, batches, merge, report)
            return scale
        except ScaleChangedError:
            report.notes, report.rejections, report.rejected = before
            report.counts.pop(counted_as, None)


def _list_missing(ids: set[str], may_be_most: bool) -> list[int]:
    """Return the keys of the visible items that a feed lacks. It cannot know members' own."""
    visible = Item.objects.visible().exclude(pk__in=Item.objects.added_by_uploads())
    visible = visible.exclude(external_id__startswith=MEMBER_PREFIX)
    rows = dict(visible.values_list("external_id", "pk"))
    missing = [key for id_, key in rows.items() if id_ not in ids]
    if 2 * len(missing) > len(rows) and not may_be_most:
        raise InputError(
            f"Nothing was stored: the file lacks {len(missing):,} of the {len(rows):,} visible "
            "items, so it may be incomplete. To hide them all the same, use --hide-most."
        )
    return missing


def _import_rated(file: RatingFile, items: Iterable[ItemRecord], report: Report) -> Newcomers:
    given, report.newcomers = file.declared or Scale.load(), Newcomers()
    only_events = has_events(file.plan) and not file.plan.find("rating")
    site = store_rating_rows(
        lambda site: _follow_merges(file.read(given, site, report)),
        items,
        report,
        file.declared,
        counted_as="events" if only_events else "ratings",
    )
    if str(given) != str(site):
        report.notes.append(f"Ratings are converted from {given} to the site's {site}.")
    _name_items(file.titles, report.newcomers.items, report)
    return report.newcomers


def _follow_merges(rows: Iterable[Row]) -> Iterable[Row]:
    """Give rows of merged users and items to those that were kept."""
    users, items = FormerId.objects.of_raters(), FormerId.objects.of_items()

    def follow(row: Row) -> Row:
        user, item = users.get(row[0], row[0]), items.get(row[1], row[1])
        return (
            row._replace(user=user, item=item)
            if isinstance(row, EventRow)
            else (user, item, *row[2:])
        )

    return map(follow, rows) if users or items else rows


def _name_items(titles: dict[str, str], new_ids: set[str], report: Report) -> None:
    """Give titles from a file of orders to the items that have none."""
    named = titles.keys() & new_ids

    def name(ids: tuple[str, ...]) -> None:
        untitled = Item.objects.filter(title="").keys_of(ids)
        named.update(untitled)
        store_items(
            {
                "external_id": id_,
                "title": shorten(titles[id_].replace("\0", ""), find_limit("title")),
            }
            for id_ in untitled
        )

    allowed = list(titles if report.may_change_items else named)
    write_in_turns(batched(allowed, BATCH_ITEMS), name, report)
    if named:
        report.notes.append(f"Items that had no title and took the file's: {len(named):,}.")


def _require_scale(scale: Scale, may_set: bool) -> None:
    if scale.notation != Scale.load().notation:
        if not may_set or is_scale_fixed():
            raise ScaleChangedError
        scale.save()


def _store_in_turns[T](
    kind: str, batches: Iterable[T], store: Callable[[T], Counts], report: Report
) -> None:
    for turn in split_into_turns(batches):
        counts = _take_turn(turn, store, report)
        report.counts[kind] = sum(counts, report.counts.get(kind, Counts()))


def write_in_turns[T](batches: Iterable[T], write: Callable[[T], object], report: Report) -> None:
    for turn in split_into_turns(batches):
        _take_turn(turn, write, report)


def _take_turn[T, R](batches: Iterable[T], write: Callable[[T], R], report: Report) -> list[R]:
    with changing():
        report.on_turn()
        results = list(map(write, batches))
        if report.dry_run:
            transaction.set_rollback(True)
    return results
