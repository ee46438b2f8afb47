"""How each service writes its export."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from ratings.errors import InputError
from ratings.importing.formats.archives import UploadedPath, list_files
from ratings.importing.formats.cells import TimeReader, read_number, read_year
from ratings.importing.formats.delimited import Layout, Source, Table, find_header
from ratings.models import Scale

Cells = dict[str, str]

ZIP_SIGNATURE = b"PK\3\4"
EASTMOST_ZONE = 14 * 3600  # the dates are the person's own, so today's may be ahead of UTC's


@dataclass(frozen=True)
class Entry:
    """One row of a history, with its rating still on the service's scale."""

    title: str
    year: int | None
    creator: str
    aliases: list[str]
    is_book: bool
    value: float | None
    timestamp: float | None

    def __str__(self) -> str:
        return f"{self.title} ({self.year})" if self.year else self.title


@dataclass(frozen=True)
class Service:
    name: str
    layout: Layout
    scale: Scale
    list_aliases: Callable[[Cells], list[str]]
    is_evidence: Callable[[Cells], bool] = lambda cells: bool(cells["rating"])
    has_books: bool = False

    def parser(self, table: Table) -> Callable[[list[str]], Entry | None]:
        """Return a function that parses a row. It gives None for, say, a book not yet read."""
        dates = [table.positions[name] for name in ("date", "added") if name in table.positions]
        read_time = TimeReader(
            None, lambda: (row[n] for _, row in table for n in dates), EASTMOST_ZONE
        )

        def parse(row: list[str]) -> Entry | None:
            cells = dict.fromkeys(self.layout.spellings, "")
            cells |= {name: row[n].strip().replace("\0", "") for name, n in table.positions.items()}
            if not self.is_evidence(cells):
                return None
            value = read_number(cells["rating"], "rating") or None  # no service has a rating of 0
            return Entry(
                cells["title"],
                read_year(cells["year"] or cells.get("edition_year", "")),
                cells.get("creator", ""),
                self.list_aliases(cells),
                self.has_books,
                None if value is None else self.scale.validate(value),
                read_time(cells["date"] or cells.get("added", "")),
            )

        return parse


def _list_book_aliases(cells: Cells) -> list[str]:
    isbns = (re.sub(r'[="]', "", cells[name]) for name in ("isbn", "isbn13"))
    # A spreadsheet may have turned one into 9.78E+12, which identifies nothing.
    valid = [isbn for isbn in isbns if re.fullmatch(r"\d{9}[\dXx]|\d{13}", isbn)]
    return [*_alias("goodreads", cells["id"]), *(f"isbn:{isbn}" for isbn in valid)]


def _is_read_or_rated(cells: Cells) -> bool:
    """An unrated book counts, as a purchase would, only once it has been read."""
    shelf = cells["shelf"].lower()
    return shelf == "read" or (shelf != "to-read" and bool(read_number(cells["rating"], "rating")))


def _alias(catalogue: str, id_: str) -> list[str]:
    return [f"{catalogue}:{id_}"] if id_ else []


SERVICES = [
    Service(
        "IMDb",
        Layout(
            {
                "id": "const",
                "rating": "yourrating yourated",
                "date": "daterated created",
                "title": "title",
                "year": "year",
                "creator": "directors",
            },
            required=["id", "rating"],
        ),
        Scale(minimum=1, maximum=10),
        lambda cells: _alias("imdb", cells["id"]),
    ),
    Service(
        "Letterboxd",
        Layout(
            {
                "id": "letterboxduri",
                "rating": "rating",
                "date": "date",
                "title": "name",
                "year": "year",
            },
            required=["id", "rating", "title"],
        ),
        Scale(minimum=0.5, maximum=5),
        lambda cells: _alias("letterboxd", cells["id"].rstrip("/").rpartition("/")[2]),
    ),
    Service(
        "Goodreads",
        Layout(
            {
                "id": "bookid",
                "rating": "myrating",
                "date": "dateread",
                "added": "dateadded",
                "title": "title",
                "year": "originalpublicationyear",
                "edition_year": "yearpublished",
                "creator": "author",
                "isbn": "isbn",
                "isbn13": "isbn13",
                "shelf": "exclusiveshelf",
            },
            required=["id", "rating", "title"],
        ),
        Scale(minimum=1, maximum=5),
        _list_book_aliases,
        _is_read_or_rated,
        has_books=True,
    ),
]


def open_history(source: Source) -> tuple[Service, Table]:
    assert isinstance(source.path, UploadedPath)
    if source.path.opener().read(4) == ZIP_SIGNATURE:  # even if its end is missing
        files = list_files(source.path)
        if "ratings.csv" not in files:
            raise InputError(f"{source.path.name} has no ratings.csv in it.")
        source = replace(source, path=files["ratings.csv"])
    for service in SERVICES:
        if table := find_header(source, service.layout):
            return service, table
    raise InputError(
        f"{source.path.name} is not an export of ratings from IMDb, Letterboxd or Goodreads."
    )
