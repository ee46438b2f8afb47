import csv
import hashlib
import io
from dataclasses import replace

from ratings.errors import InputError
from ratings.importing.formats.delimited import Source
from ratings.importing.histories.matching import Matcher
from ratings.importing.histories.services import Entry, open_history
from ratings.importing.pipeline import store_rating_rows
from ratings.importing.report import Report
from ratings.models import Rater
from ratings.models.catalogue import UPLOAD_PREFIX
from ratings.text import fold
from ratings.writing.catalogue import ItemRecord, check_item
from ratings.writing.merging import RatingRow

MAX_ROWS = 50_000
MAX_LINES = 1_000_000  # reviews have line breaks


def strip_history(source: Source) -> bytes:
    """Return an export as CSV in which only the columns that are imported have their text.

    The others hold reviews and private notes. Each row stays on its line.
    """
    table = open_history(replace(source, on_progress=_check_lines))[1]
    used, text = set(table.positions.values()), io.StringIO()
    writer = csv.writer(text)
    writer.writerow(name if n in used else "" for n, name in enumerate(table.header))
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
    return text.getvalue().encode("utf-8-sig")


def import_history(source: Source, rater: Rater, add_items: bool, report: Report) -> None:
    """Store the rows that match an item, and list the others."""
    service, table = open_history(source)
    parse, matcher = service.parser(table), Matcher()
    new_items: list[ItemRecord] = []
    titles: dict[str, str] = {}

    def match(cells: list[str]) -> RatingRow | None:
        if not (entry := parse(cells)):
            return None
        item = matcher.find(entry)
        if item is None and add_items and entry.title:
            new_items.append(check_item(_describe(entry)))
            matcher.add(**new_items[-1])
            item = new_items[-1]["external_id"]
        if item is None:
            raise InputError(f"{entry} is not in the catalogue")
        titles[item] = str(entry)
        return rater.external_id, item, entry.value, entry.timestamp

    report.skip_invalid, report.name_row = True, lambda row: titles[row.item]
    read = list(report.read(table, match))
    rows = [row for row in read if row]
    if not rows:
        raise InputError("Nothing was stored: no rated row matches an item in the catalogue.")
    report.notes = [f"This is an export from {service.name}."]
    if len(read) > len(rows):
        report.notes.append(f"Left out as neither rated nor read: {len(read) - len(rows):,}.")
    store_rating_rows(
        lambda site: (
            (user, item, None if value is None else site.convert(value, service.scale), timestamp)
            for user, item, value, timestamp in rows
        ),
        new_items,
        report,
        create_items=False,  # or one that staff have just deleted would come back untitled
    )
    if lost := len(rows) - report.counts["ratings"].total:
        report.notes.append(f"Left out as their items were deleted meanwhile: {lost:,}.")


def _check_lines(count: int) -> None:
    if count > MAX_LINES:
        raise InputError(f"A history may have up to {MAX_LINES:,} lines.")


def _describe(entry: Entry) -> ItemRecord:
    # The id follows from the work, so two people who upload it at once add it only once.
    work = repr((fold(entry.title), fold(entry.creator), entry.year, entry.aliases))
    return {
        "external_id": UPLOAD_PREFIX + hashlib.sha256(work.encode()).hexdigest()[:16],
        "title": entry.title,
        "year": entry.year,
        "creator": entry.creator,
        "aliases": entry.aliases,
    }
