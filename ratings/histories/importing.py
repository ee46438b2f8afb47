import hashlib
from itertools import islice

from ratings.catalogue import ItemRecord, check_item, store_items
from ratings.errors import InputError
from ratings.histories.matching import Matcher
from ratings.histories.services import Entry, open_history
from ratings.importing.imports import Commit
from ratings.importing.report import Report
from ratings.importing.tables import Source
from ratings.merging import RatingRow, stage
from ratings.models import Rater, Scale
from ratings.text import fold

MAX_ROWS = 50_000


def import_history(
    source: Source, rater: Rater, add_items: bool, report: Report, commit: Commit
) -> None:
    """Store the rows that match an item, and list the others."""
    service, table = open_history(source)
    if next(islice(table, MAX_ROWS, None), None):
        raise InputError(f"A history may have up to {MAX_ROWS:,} rows.")
    parse, matcher, scale = service.parser(table), Matcher(), Scale.load()
    new_items: list[ItemRecord] = []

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
        value = None if entry.value is None else scale.convert(entry.value, service.scale)
        return rater.external_id, item, value, entry.timestamp

    report.skip_invalid = True
    read = list(report.read(table, match))
    rows = [row for row in read if row]
    if not rows:
        raise InputError("Nothing was stored: no rated row matches an item in the catalogue.")
    report.notes = [f"This is an export from {service.name}."]
    if len(read) > len(rows):
        report.notes.append(f"Left out as neither rated nor read: {len(read) - len(rows):,}.")
    with stage(rows) as staged, commit():
        if new_items:
            report.counts["items"] = store_items(new_items)
        report.counts["ratings"] = staged.merge()


def _describe(entry: Entry) -> ItemRecord:
    # The id follows from the work, so two people who upload it at once add it only once.
    work = repr((fold(entry.title), fold(entry.creator), entry.year, entry.aliases))
    return {
        "external_id": f"upload-{hashlib.sha256(work.encode()).hexdigest()[:16]}",
        "title": entry.title,
        "year": entry.year,
        "creator": entry.creator,
        "aliases": entry.aliases,
    }
