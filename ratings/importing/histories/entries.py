"""Open a person's export, and read its rows."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from ratings.errors import InputError
from ratings.importing.cells import read_number, read_year, shorten
from ratings.importing.formats.archives import UploadedPath, list_files
from ratings.importing.formats.delimited import open_delimited
from ratings.importing.formats.readers import BINARY_SIGNATURES, ZIP_SIGNATURE, read_signature
from ratings.importing.formats.sheets import Cells
from ratings.importing.formats.sources import Source
from ratings.importing.planning.layouts import Kind, simplify
from ratings.importing.planning.plans import Plan, plan_table
from ratings.importing.planning.tables import find_table
from ratings.importing.times import TimeReader
from ratings.models import Scale
from ratings.writing.catalogue import check_value, find_limit

RATINGS_FILE, WATCHLIST_FILE = "ratings.csv", "watchlist.csv"
EASTMOST_ZONE = 14 * 3600  # the dates are the person's own, so today's may be ahead of UTC's
_TEXTS = ["title", "original_title", "creator", "year", "form", "shelf", "rating", "timestamp"]


@dataclass(frozen=True)
class Entry:
    """One row of a history, with its rating still on the service's scale."""

    title: str
    year: int | None
    creator: str
    aliases: list[str]
    medium: str  # "book" or "film", or IMDb's "series", "episode", "game" or "short"
    value: float | None = None
    timestamp: float | None = None
    original_title: str = ""
    is_saved: bool = False  # for later, so it has no rating

    def __str__(self) -> str:
        return f"{self.title} ({self.year})" if self.year else self.title


def open_history(source: Source) -> list[Plan]:
    """Open an export's ratings and any watchlist. Only text is taken: the web server reads it."""
    assert isinstance(source.path, UploadedPath)
    if read_signature(source) != ZIP_SIGNATURE:  # which it has even if its end is missing
        return [_open_table(source)]
    tables = {n: file for n, file in list_files(source.path).items() if n.endswith(".csv")}
    wanted = [tables[name] for name in (RATINGS_FILE, WATCHLIST_FILE) if name in tables]
    if not wanted and len(tables) != 1:
        raise InputError(
            f"{source.name} has no ratings.csv in it. If it is a spreadsheet, save it as CSV."
        )
    plans = [_open_table(replace(source, path=path)) for path in wanted or tables.values()]
    return [plan for plan in plans if next(iter(plan.table), None)] or plans[:1]  # one may be empty


def is_watchlist(plan: Plan) -> bool:
    return not plan.find("rating")


def _open_table(source: Source) -> Plan:
    if read_signature(source) in BINARY_SIGNATURES:
        raise InputError(f"{source.name} is not text. Save it as CSV.")
    plan = plan_table(find_table(open_delimited(source), Kind.HISTORY), Kind.HISTORY)
    if not plan.layout.name:
        raise InputError(
            f"{source.name} is not an export of ratings from IMDb, Letterboxd, Goodreads or "
            "StoryGraph."
        )
    if is_watchlist(plan) and "watchlist" not in source.name.lower():
        raise InputError(
            f"{source.name} has no ratings, and only its name could show that it is a watchlist. "
            "Upload Letterboxd's whole zip, or its ratings.csv or watchlist.csv."
        )
    return plan


def make_entry_parser(plan: Plan) -> Callable[[Cells], Entry | None]:
    """Return a function that parses a row. It gives None for, say, a book that was abandoned."""
    readers = {meaning: plan.make_reader(meaning) for meaning in _TEXTS}
    aliases = [plan.make_use_reader(use) for use in plan.find("alias")]
    dates = [use.position for use in plan.find("timestamp")]
    times = TimeReader(
        None, lambda: (row[n] for _, row in plan.table for n in dates), EASTMOST_ZONE
    )
    scale = Scale.parse(plan.layout.scale)

    def parse(row: Cells) -> Entry | None:
        cells = {meaning: read(row).strip().replace("\0", "") for meaning, read in readers.items()}
        value = read_number(cells["rating"], "rating") or None  # no service has a rating of 0
        shelf = simplify(cells["shelf"])
        if is_saved := shelf == "toread" or is_watchlist(plan):
            value = None
        elif not (value or shelf == "read"):  # read counts as a purchase would
            return None
        if value and 0 < value < scale.minimum:  # StoryGraph has quarters below its one star
            value = scale.minimum
        return Entry(
            shorten(cells["title"], find_limit("title")),
            check_value("year", read_year(cells["year"])),
            shorten(cells["creator"], find_limit("creator")),
            check_value("aliases", list(dict.fromkeys(filter(None, (r(row) for r in aliases))))),
            _read_medium(cells["form"]) or plan.layout.medium,
            None if value is None else scale.validate(value),
            times.read(cells["timestamp"]),
            cells["original_title"][: find_limit("title")],
            is_saved,
        )

    return parse


def _read_medium(title_type: str) -> str:
    """IMDb has written "TV Episode" and "tvEpisode", and translates it."""
    patterns = {
        "episode": "[eé]pisod|folge",
        "series": "s[eé]rie",
        "game": "game",
        "short": "short|music",
    }
    return next((name for name, text in patterns.items() if re.search(text, title_type, re.I)), "")
