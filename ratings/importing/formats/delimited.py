"""Read a delimited text file as people really save it, one row at a time."""

import codecs
import csv
import gzip
import io
import re
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import IO, cast

import chardet

from ratings.errors import InputError
from ratings.importing.formats.archives import ZIP_DAMAGE, UploadedPath
from ratings.importing.formats.cells import ABSENT, is_number
from ratings.text import fold

# Without "ascii", a plain sample passes for a Windows code page and garbles UTF-8 further down.
ENCODINGS = [
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "cp1252",
    "cp1251",
    "cp932",
    "gb18030",
    "cp949",
]
LIKE_CP1252 = ["cp1250", "cp1254"]  # the same but for a few letters, so a guess cannot be trusted
SEPARATORS = ["::", "\t", ";", ",", "|"]  # the first is least likely to be part of a value
SAMPLE_BYTES = 16 << 20
HEAD_LINES = 50  # how far down the header may stand
MAX_LINE = 1 << 20  # characters

csv.field_size_limit(MAX_LINE)


@dataclass(frozen=True)
class Layout:
    """The columns that a kind of file may have."""

    spellings: Mapping[str, str]  # each column's header names, simplified, likeliest first
    required: Sequence[str]
    positional: Sequence[str] = ()  # the order of the columns in a file with no header
    nouns: Sequence[str] = ()  # header names that are common values too


@dataclass
class Source:
    """A file, with what the user said about reading it."""

    path: Path | zipfile.Path | UploadedPath
    encoding: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # ours → the file's, or "" for none
    date_order: str | None = None
    attributes: Sequence[str] = ()  # headers of columns to keep as items' attributes
    max_bytes: int = sys.maxsize  # after decompression
    on_progress: Callable[[int], object] = lambda lines: None

    @property
    def named(self) -> list[str]:
        """The columns that the user says the file has."""
        return [name for name, header in self.columns.items() if header]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if isinstance(self.path, zipfile.Path):  # which states its size, so refuse it at once
            self._check_size(self.path.root.getinfo(self.path.at).file_size)
        try:
            with self.path.open("rb") as file:
                gzipped = self.path.name.lower().endswith(".gz")
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if gzipped else file
        except InputError:
            raise
        except (OSError, *ZIP_DAMAGE) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot read {self.path}: {cause}.") from None

    def read_lines(self) -> Iterator[str]:
        if self.encoding is None:
            self.encoding = self._detect_encoding()
        with self.open() as file:
            try:
                text = io.TextIOWrapper(file, self.encoding, newline="")
                yield from self._guard(iter(lambda: text.readline(MAX_LINE), ""))
            except (UnicodeError, LookupError) as error:
                raise InputError(
                    f"Cannot read {self.path.name} as {self.encoding} ({error}). "
                    "Name its encoding with --encoding."
                ) from None

    def read_head(self) -> list[str]:
        head = list(islice(self.read_lines(), HEAD_LINES))
        if not "".join(head).strip():
            raise InputError(f"{self.path.name} is empty.")
        return head

    def _detect_encoding(self) -> str:
        with self.open() as file:
            sample = file.read(SAMPLE_BYTES)
        known = ENCODINGS + LIKE_CP1252
        guess = chardet.detect(sample, max_bytes=SAMPLE_BYTES, include_encodings=known)["encoding"]
        if guess is None:
            raise InputError(
                f"{self.path.name} is not a text file. Unzip it, save it as CSV, "
                "or name its encoding with --encoding."
            )
        if (name := codecs.lookup(guess).name) not in LIKE_CP1252:
            return "utf-8" if name == "ascii" else guess
        if sample.decode(name, "replace") != sample.decode("cp1252", "replace"):
            raise InputError(
                f"{self.path.name} could be in {name} or cp1252. Save it as UTF-8, "
                "or say which with --encoding."
            )
        return "Windows-1252"

    def _guard(self, lines: Iterator[str]) -> Iterator[str]:
        size = 0
        for line in lines:
            if len(line) == MAX_LINE:
                raise InputError(f"{self.path.name} has a line of over {MAX_LINE:,} characters.")
            yield line.removeprefix("\ufeff")  # files joined end to end have several
            size += len(line)
            if size > self.max_bytes:
                self._check_size(size)

    def _check_size(self, size: int) -> None:
        if size > self.max_bytes:
            raise InputError(f"{self.path.name} unpacks to over {self.max_bytes >> 20:,} MB.")


@dataclass
class Table:
    source: Source
    separator: str
    positions: dict[str, int]  # where each recognised column stands
    width: int
    header: list[str] = field(default_factory=list)
    lines_above: int = 0  # the header and anything before it
    padded: bool = False  # spaces around cells are layout; otherwise they are data

    def locate_attributes(self) -> dict[str, int]:
        """Return where each column stands that is to be kept as an attribute."""
        positions = {}
        for name in self.source.attributes:
            found = [n for n, text in enumerate(self.header) if text.strip() == name.strip()] or [
                n for n, text in enumerate(self.header) if fold(text) == fold(name)
            ]
            if len(found) != 1:
                how_many = "several columns" if found else "no column"
                raise InputError(f"{self.source.path.name} has {how_many} headed {name!r}.")
            positions[name.strip()] = found[0]
        return positions

    @property
    def ignored(self) -> list[str]:
        used = {*self.positions.values(), *self.locate_attributes().values()}
        return [name for n, name in enumerate(self.header) if name.strip() and n not in used]

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        """Yield each row that is not blank with its line number, padded to the table's width."""
        header = [name.strip() for name in self.header] if self.padded else self.header
        lines = islice(self.source.read_lines(), self.lines_above, None)
        for line, cells in _split(lines, self.separator, self.lines_above, self.padded):
            if line % 20_000 == 0:
                self.source.on_progress(line)
            if self.padded:
                cells = [cell.strip() for cell in cells]
            if cells and (cells[0].strip() or "".join(cells).strip()) and cells != header:
                if len(cells) < self.width:
                    cells += [ABSENT] * (self.width - len(cells))
                yield line, cells

    def check_width(self, cells: list[str]) -> None:
        if self.width > 1 and cells[1] is ABSENT:  # a footer, or a row with another separator
            raise InputError(f"there is no {self.separator!r} between fields in {cells[0][:50]!r}")
        if len(cells) > self.width and any(cell.strip() for cell in cells[self.width :]):
            raise InputError(
                f"{len(cells)} fields where {self.width} were expected; "
                f"put quotes around any value that contains {self.separator!r}"
            )


def simplify(name: str) -> str:
    """Make `userId`, `User-ID` and `user_id:token` the same."""
    return re.sub(r"[\W_]", "", name.partition(":")[0].casefold())


def parse_column_names(pairs: Iterable[str]) -> dict[str, str]:
    split = [pair.partition("=") for pair in pairs]
    if not all(name.strip() and sign for name, sign, _ in split):
        raise InputError("Name a column as NAME=HEADER, such as user=customer_no.")
    return {name.strip(): header.strip() for name, _, header in split}


def open_table(source: Source, layout: Layout) -> Table:
    """Find the file's separator and header, or its lack of one."""
    if unknown := set(source.columns) - set(layout.spellings):
        raise InputError(f"There is no column {min(unknown)!r}: use {', '.join(layout.spellings)}.")
    if table := find_header(source, layout):
        return table
    head = source.read_head()
    if not source.columns and (table := _without_header(source, layout, head)):
        return table
    first = next(line.strip() for line in head if line.strip())
    wanted = [source.columns.get(name) or name for name in {*layout.required, *source.named}]
    raise InputError(
        f"{source.path.name} has no header with the columns {', '.join(sorted(wanted))}. "
        f"It starts {first[:80]!r}. "
        f"Add a header, or name a column with --column {layout.required[0]}=HEADER."
    )


def find_header(source: Source, layout: Layout) -> Table | None:
    """Return a table headed by the line that names the most known columns, if one does."""
    head, tables = source.read_head(), []
    for number, line in enumerate(head, start=1):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            header = _split_line(line, separator)
            positions = _locate(header, layout, source.columns)
            if not positions.keys() >= {*layout.required, *source.named}:
                continue
            # One known word among or below numbers is a value, as in `7,Alien,Film`.
            so_far = (cell for text in head[:number] for cell in _split_line(text, separator))
            stands_alone = len(positions) == 1 and any(map(is_number, so_far))
            if source.columns or not (stands_alone or _may_be_values(header, positions, layout)):
                padded = any(name != name.strip() for name in header[1:])
                tables += [Table(source, separator, positions, len(header), header, number, padded)]
    if not tables:
        return None
    table = max(tables, key=lambda table: len(table.positions))
    names = [simplify(name) for name in table.header]
    for position in table.positions.values():
        if names.count(names[position]) > 1:
            raise InputError(f"The header has two columns named {names[position]!r}.")
    return table


def _locate(header: list[str], layout: Layout, named: Mapping[str, str]) -> dict[str, int]:
    names = [simplify(name) for name in header]
    choices = {column: [simplify(name)] if name else [] for column, name in named.items()}
    for column, spellings in layout.spellings.items():
        choices.setdefault(column, spellings.split())
    positions: dict[str, int] = {}
    for column, spellings_ in choices.items():
        free = [s for s in spellings_ if s in names and names.index(s) not in positions.values()]
        if free:
            positions[column] = names.index(free[0])
    return positions


def _may_be_values(header: list[str], positions: dict[str, int], layout: Layout) -> bool:
    """Whether a seeming header may be data, as `A1,Dune,Book` is, though `Book` names a column."""
    are_nouns = all(n and simplify(header[n]) in layout.nouns for n in positions.values())
    return are_nouns and bool(simplify(header[0]))  # "#" is nobody's id


def _without_header(source: Source, layout: Layout, head: list[str]) -> Table | None:
    lines = [line for line in head if line.strip()]
    separator = max(SEPARATORS, key=lambda s: sum(s in line for line in lines))
    rows = [[cell for cell in _split_line(line, separator) if cell.strip()] for line in head]
    # Lone words at the top are a title, but a lone number is a broken row, to be reported.
    above = len(list(takewhile(lambda row: len(row) < 2 and not any(map(is_number, row)), rows)))
    rows = [row for row in rows[above:] if len(row) > 1]
    if not rows or not layout.positional or _is_header(rows[0], rows[1:], layout):
        return None
    positions = {column: n for n, column in enumerate(layout.positional)}
    padded = all(cell.startswith(" ") for row in rows for cell in row[1:])
    return Table(source, separator, positions, len(positions), lines_above=above, padded=padded)


def _is_header(first: list[str], rest: list[list[str]], layout: Layout) -> bool:
    """Tell a header that we do not understand from a first row of data."""
    known = _locate(first, layout, {})
    if any(map(is_number, first)):
        return len(known) > 1 and not _may_be_values(first, known, layout)
    if rest and all(any(map(is_number, row)) for row in rest):
        return True
    if known:
        ids_are_alike = all(re.search(r"\d", row[0]) for row in [first, *rest])
        return not (ids_are_alike and _may_be_values(first, known, layout))
    return not re.search(r"\d", "".join(first)) and bool(re.search(r"\d", "".join(chain(*rest))))


def _split_line(line: str, separator: str) -> list[str]:
    if separator == "::":
        return line.rstrip("\r\n").split(separator)
    return next(csv.reader([line], delimiter=separator), [])


def _split(
    lines: Iterable[str], separator: str, offset: int, padded: bool
) -> Iterator[tuple[int, list[str]]]:
    if separator == "::":
        yield from enumerate((_split_line(line, separator) for line in lines), start=offset + 1)
        return
    reader = csv.reader(lines, delimiter=separator, strict=not padded, skipinitialspace=padded)
    start = offset + 1
    try:
        for cells in reader:
            if padded and any("\n" in cell or "\r" in cell for cell in cells):
                raise csv.Error("it runs past the end of the line")  # only strict mode notices
            yield start, cells
            start = offset + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Line {start} has a misplaced or unclosed quote ({error}).") from None
