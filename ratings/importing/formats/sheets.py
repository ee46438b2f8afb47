"""What every format is read as: numbered rows of text."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from itertools import islice

from ratings.importing.formats.sources import Source

Cells = list[str]
Rows = Iterator[tuple[int, Cells]]  # each with the line on which it starts

HEAD_ROWS = 50  # how far down the header may stand
MAX_COLUMNS = 2000


class _Absent(str):
    """The type of ABSENT, an empty string that marks a cell which a row does not have."""


ABSENT = _Absent()


class Sheet(ABC):
    """One way to read a file as rows: a worksheet, say, or text split at one separator."""

    name = ""  # of a worksheet
    separator = ""  # of delimited text
    unit = "row"  # what its rows' numbers count
    keys: Cells | None = None  # the columns' names, if the format keeps them apart from the rows

    def __init__(self, source: Source) -> None:
        self.source = source

    @abstractmethod
    def read(self, start: int, top: Cells) -> Rows:
        """Yield the rows from line `start` on. `top` is the header, or else the first of them."""

    def read_head(self) -> list[tuple[int, Cells]]:
        """Return enough rows to find the header in, and the line after it."""
        return list(islice(self.read(1, []), HEAD_ROWS + 1))

    def widen(self, cells: Cells, width: int) -> Cells:
        """Fill out a row that has too few cells."""
        return cells + [ABSENT] * (width - len(cells))


def write_cell(value: object) -> str:
    """Return a typed value as text. Lists and objects become JSON, and 12.0 becomes "12"."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float() | Decimal():
            number = float(value)
            return str(int(value)) if number.is_integer() and abs(number) < 1e15 else str(number)
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=write_cell)
        case date():
            return value.isoformat()
        case bytes():
            return value.decode(errors="backslashreplace")
    return str(value)
