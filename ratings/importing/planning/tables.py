"""Find where a file's header and rows are."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import NamedTuple

from ratings.errors import InputError
from ratings.importing.cells import is_missing, is_number
from ratings.importing.formats.sheets import ABSENT, HEAD_ROWS, MAX_COLUMNS, Cells, Rows, Sheet
from ratings.importing.formats.sources import Source
from ratings.importing.planning.layouts import Kind, choose_layout, simplify

SAMPLED_ROWS = 1000
PROBLEM_HEADER = "import_problem"  # the first column of a download of rejected rows
_NOUNS = {"movie", "book", "product", "film"}  # headers that are common values too
_DEFUSED = re.compile(r"^'(?=\s*[-+=@])")


@dataclass
class Table:
    sheet: Sheet
    top: Cells  # the header, or else the first row
    has_header: bool
    start: int  # the line of the first row
    _samples: dict[int, list[str]] = field(default_factory=dict)

    @property
    def source(self) -> Source:
        return self.sheet.source

    @property
    def width(self) -> int:
        return len(self.top)

    @property
    def header(self) -> Cells:
        return [" ".join(name.split()) for name in self.top] if self.has_header else []

    def name_column(self, position: int) -> str:
        return (
            self.has_header and " ".join(self.top[position].split())
        ) or f"column {position + 1}"

    def __iter__(self) -> Rows:
        """Yield each row that is not blank, with at least as many cells as the table is wide."""
        repeats = [self.top, self.header] if self.has_header else []
        width, is_defused = self.width, self.header[:1] == [PROBLEM_HEADER]
        for line, cells in self.sheet.read(self.start, self.top):
            if line % 20_000 == 0:
                self.source.on_progress(line)
            if cells and (cells[0].strip() or "".join(cells).strip()) and cells not in repeats:
                if len(cells) < width:
                    cells = self.sheet.widen(cells, width)
                if is_defused:
                    cells = [_DEFUSED.sub("", cell) for cell in cells]
                yield line, cells

    def read_first(self, count: int = SAMPLED_ROWS) -> list[Cells]:
        return [cells for _, cells in islice(self, count)]

    def sample(self, positions: Iterable[int]) -> list[list[str]]:
        """Return each column's first cells that are not blank, however far down they start."""
        positions = list(positions)
        new: dict[int, list[str]] = {n: [] for n in positions if n not in self._samples}
        for count, (_, cells) in enumerate(self if new else (), start=1):
            for position, values in new.items():
                if len(values) < SAMPLED_ROWS and not is_missing(cells[position]):
                    values.append(cells[position].strip())
            if count >= SAMPLED_ROWS and all(new.values()):
                break
        self._samples |= new
        return [self._samples[position] for position in positions]

    def check_width(self, cells: Cells) -> None:
        separator, width = self.sheet.separator, len(self.top)
        if separator and width > 1 and cells[1] is ABSENT:  # a footer, or another separator
            raise InputError(f"there is no {separator!r} between fields in {cells[0][:50]!r}")
        if len(cells) > width and any(cell.strip() for cell in cells[width:]):
            raise InputError(
                f"{len(cells)} fields where {width} were expected; "
                f"put quotes around any value that contains {separator!r}"
            )


class _Candidate(NamedTuple):
    known: int  # how many of the header's names have a meaning
    table: Table


def find_table(sheets: list[Sheet], kind: Kind) -> Table:
    """The header is the row with the most known names. If none has any, the file may have none."""
    source = sheets[0].source
    if sheets[0].keys is not None:
        return Table(sheets[0], sheets[0].keys, has_header=True, start=1)
    heads = {sheet: sheet.read_head() for sheet in sheets}
    found = [one for sheet, head in heads.items() for one in _list_headers(sheet, head, kind)]
    if not found or source.has_header is False:
        tops = (_read_top(sheet, head) for sheet, head in heads.items())
        found = [_Candidate(0, table) for table in tops if table]
    if not found:
        raise InputError(f"{source.name} is empty.")
    most = max(candidate.known for candidate in found)
    tables = [candidate.table for candidate in found if candidate.known == most]
    if len(names := dict.fromkeys(table.sheet.name for table in tables)) > 1:
        raise InputError(
            f"{source.name} has the sheets {', '.join(names)}. Say which to read with --sheet."
        )
    return tables[0]


def _list_headers(sheet: Sheet, head: list[tuple[int, Cells]], kind: Kind) -> list[_Candidate]:
    candidates, has_numbers = [], False
    for index, (_, cells) in enumerate(head[:HEAD_ROWS]):
        known = _find_known(cells, sheet.source, kind)
        has_numbers = has_numbers or any(map(is_number, cells[:MAX_COLUMNS]))
        # In `A1,Dune,Book` the noun is a value, and so is any lone name among or below numbers.
        are_values = (
            known <= _NOUNS and simplify(cells[0] if cells else "") not in {"", *known}
        ) or (len(known) == 1 and has_numbers)
        is_named = not known.isdisjoint(map(simplify, sheet.source.columns.values()))
        if known and (is_named or not are_values):
            candidates.append(_Candidate(len(known), _start_below(sheet, head, index)))
    return candidates


def _find_known(cells: Cells, source: Source, kind: Kind) -> set[str]:
    cells = cells[:MAX_COLUMNS]
    spellings = {s for column in choose_layout(kind, cells).all_columns for s in column.spellings}
    spellings |= {simplify(name) for name in source.columns.values() if not name.isdecimal()}
    return spellings.intersection(map(simplify, cells)) - {""}


def _read_top(sheet: Sheet, head: list[tuple[int, Cells]]) -> Table | None:
    """Start at the first row that is not a title, and tell whether it is a header."""
    filled = {n: [cell for cell in cells if cell.strip()] for n, (_, cells) in enumerate(head)}
    rows = {n: cells for n, cells in filled.items() if cells}
    for n in list(takewhile(lambda n: _is_preamble(rows[n]), rows))[: len(rows) - 1]:
        del rows[n]
    if not rows:
        return None
    # Lone words at the top are a title, but a lone number is a broken row, to be reported.
    index = next((n for n, row in rows.items() if len(row) > 1 or is_number(row[0])), min(rows))
    rest = [row for n, row in rows.items() if n > index and len(row) > 1]
    has_header = sheet.source.has_header
    if has_header or (has_header is None and _is_header(rows[index], rest, sheet)):
        return _start_below(sheet, head, index)
    line, top = head[index]
    return Table(sheet, top, has_header=False, start=line)


def _is_preamble(cells: Cells) -> bool:
    """A comment, or the column numbers that pandas writes where there was no header."""
    is_numbering = len(cells) > 2 and cells == [str(n) for n in range(len(cells))]
    return is_numbering or cells[0] == "%" or cells[0].startswith(("% ", "# "))


def _is_header(first: Cells, rest: list[Cells], sheet: Sheet) -> bool:
    """Tell a header of unknown names from a first row of data, which is like the rows below."""
    if any(map(is_number, first)):
        return False
    if len(first) == 1 or (rest and all(any(map(is_number, row)) for row in rest)):
        return True
    if re.search(r"\d", first[0]) and all(re.search(r"\d", row[0]) for row in rest):
        return False
    has_digits = [bool(re.search(r"\d", "".join(row))) for row in [first, *rest]]
    is_prose = sheet.separator == " " and not all(has_digits)
    if is_prose or (not has_digits[0] and any(has_digits)):
        return True
    if not _NOUNS.isdisjoint(map(simplify, first)):
        raise InputError(
            f"{sheet.source.name} starts {', '.join(first)[:80]!r}, which could be a header or a "
            "row. Say which with --header or --no-header."
        )
    return False


def _start_below(sheet: Sheet, head: list[tuple[int, Cells]], index: int) -> Table:
    line, header = head[index]
    breaks = sum(cell.count("\n") for cell in header) if sheet.separator else 0
    return Table(
        sheet, header, True, head[index + 1][0] if head[index + 1 :] else line + breaks + 1
    )
