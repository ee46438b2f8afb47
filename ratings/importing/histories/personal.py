"""Import a person's history, and keep each row with its match for them to check."""

import csv
import io
import zipfile
from dataclasses import replace
from itertools import batched

from ratings.errors import InputError
from ratings.importing.formats.sources import Source
from ratings.importing.histories.entries import (
    RATINGS_FILE,
    WATCHLIST_FILE,
    Entry,
    is_watchlist,
    make_entry_parser,
    open_history,
)
from ratings.importing.histories.matching import Match, Matcher
from ratings.importing.histories.settling import describe_work
from ratings.importing.pipeline import store_rating_rows, write_in_turns
from ratings.importing.planning.endings import check_ending
from ratings.importing.planning.plans import Plan
from ratings.importing.report import Report
from ratings.models import EventType, Item, Rater, Scale, Upload, UploadRow
from ratings.models.uploads import LINES_APART
from ratings.writing.catalogue import ItemRecord
from ratings.writing.events import EventRow

ROWS_AT_A_TIME = 150  # each may name several items
SAVED = "saved for later"
MAX_ROWS = 50_000
MAX_LINES = 1_000_000  # reviews have line breaks


def strip_history(source: Source) -> bytes:
    """Return a zip of the export in which only the columns that are imported have their text.

    The others hold reviews and private notes. Each row stays on its line.
    """
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for plan in open_history(replace(source, on_progress=_check_lines)):
            archive.writestr(WATCHLIST_FILE if is_watchlist(plan) else RATINGS_FILE, _strip(plan))
    return file.getvalue()


def _strip(plan: Plan) -> bytes:
    table, used, text = plan.table, {use.position for use in plan.uses}, io.StringIO()
    writer = csv.writer(text)
    writer.writerow(table.header)
    written = 1
    for count, (line, cells) in enumerate(table, start=1):
        if count > MAX_ROWS:
            raise InputError(f"A history may have up to {MAX_ROWS:,} rows.")
        try:
            table.check_width(cells)
            kept = [" ".join(cell.split()) if n in used else "" for n, cell in enumerate(cells)]
        except InputError:  # its text could be in any column
            kept = ["?"] * (len(cells) if len(cells) > table.width else 1)
        text.write("\n" * (line - written - 1))
        writer.writerow(kept)
        written = line
    if written > 1:
        check_ending(plan, line, cells)
    return text.getvalue().encode("utf-8-sig")


def import_history(source: Source, upload: Upload, report: Report) -> None:
    """Store the rows that match an item for certain. The person can settle the others."""
    plans, rater = open_history(source), Rater.objects.of(upload.owner)
    scale, report.skip_invalid = Scale.parse(plans[0].layout.scale), True
    read = [
        (n * LINES_APART + report.line, entry)
        for n, plan in enumerate(plans)
        for entry in report.read(plan, make_entry_parser(plan))
    ]
    entries = {line: entry for line, entry in read if entry}
    if not entries:
        raise InputError(f"Nothing was stored: nothing in {source.name} is rated, read or saved.")
    report.notes = [f"This is {plans[0].layout.title}."]
    if len(read) > len(entries):
        report.notes.append(f"Left out as neither rated nor read: {len(read) - len(entries):,}.")
    matches, new_items = _match(entries, upload)
    matched = [(item, entry) for line, entry in entries.items() if (item := matches[line].item)]
    titles = {item: str(entry) for item, entry in matched}
    report.name_row = lambda row: titles[row.item]
    rated = [(item, entry) for item, entry in matched if not entry.is_saved]
    saves = [
        EventRow(rater.external_id, item, EventType.SAVE, entry.timestamp)
        for item, entry in matched
        if entry.is_saved
    ]
    store_rating_rows(
        lambda site: (
            (rater.external_id, item, e.value and site.convert(e.value, scale), e.timestamp)
            for item, e in rated
        ),
        new_items,
        report,
        create_items=False,  # or one that staff have just deleted would come back untitled
    )
    store_rating_rows(lambda site: saves, [], report, create_items=False, counted_as=SAVED)
    stored = sum(report.counts[kind].total for kind in ("ratings", SAVED) if kind in report.counts)
    if lost := len(matched) - stored:
        report.notes.append(f"Left out as their items were deleted meanwhile: {lost:,}.")

    def keep(lines: tuple[int, ...]) -> None:
        ids = {id_ for line in lines for id_ in (matches[line].item, *matches[line].candidates)}
        keys = Item.objects.keys_of(list(filter(None, ids)))
        rows = [_to_row(upload, n, entries[n], matches[n], keys, scale) for n in lines]
        UploadRow.objects.bulk_create(rows, ignore_conflicts=True)  # those of an earlier attempt

    write_in_turns(batched(entries, ROWS_AT_A_TIME), keep, report)


def _match(entries: dict[int, Entry], upload: Upload) -> tuple[dict[int, Match], list[ItemRecord]]:
    """Return each line's match, and the items to add. What the person has settled holds."""
    earlier = UploadRow.objects.filter(upload__owner=upload.owner, is_settled=True).order_by("pk")
    fields = ["title", "year", "creator", "item__external_id"]
    settled = {row[:3]: Match(row[3], is_settled=True) for row in earlier.values_list(*fields)}
    matcher, matches, new_items = Matcher(), {}, []
    for line, entry in entries.items():
        match = settled.get((entry.title, entry.year, entry.creator)) or matcher.find(entry)
        is_addable = upload.options["add_items"] and entry.title and entry.medium != "episode"
        if match == Match() and is_addable:
            record = describe_work(entry.title, entry.year, entry.creator, entry.aliases)
            matcher.add(**record)
            new_items.append(record)
            match = Match(record["external_id"])
        matches[line] = match
    return matches, new_items


def _to_row(
    upload: Upload, line: int, entry: Entry, match: Match, keys: dict[str, int], scale: Scale
) -> UploadRow:
    return UploadRow(
        upload=upload,
        line=line,
        title=entry.title or " ".join(entry.aliases)[:500],
        year=entry.year,
        creator=entry.creator,
        aliases=entry.aliases,
        value=entry.value,
        scale=scale.notation,
        timestamp=entry.timestamp,
        item_id=keys.get(match.item or ""),
        candidates=[keys[id_] for id_ in match.candidates if id_ in keys],
        is_saved=entry.is_saved,
        is_settled=match.is_settled,
    )


def _check_lines(count: int) -> None:
    if count > MAX_LINES:
        raise InputError(f"A history may have up to {MAX_LINES:,} lines.")
