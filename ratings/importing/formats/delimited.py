"""CSV and its relatives, as people really save them."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ratings.errors import InputError
from ratings.importing.formats.sheets import HEAD_ROWS, Cells, Rows, Sheet
from ratings.importing.formats.sources import MAX_LINE, Source

SEPARATORS = ["::", "\t", ";", ",", "|"]  # the first is least likely to be part of a value
OFTEN_UNQUOTED = ("\t", "|")

csv.field_size_limit(MAX_LINE)


def open_delimited(source: Source) -> list[Sheet]:
    """Return a sheet for each separator that the text may have, the likeliest first."""
    head = list(islice(source.read_lines(), 2 * HEAD_ROWS))
    lines = [line for line in head if line.strip()]
    counts = {separator: sum(separator in line for line in lines) for separator in SEPARATORS}
    separators = sorted(SEPARATORS, key=counts.__getitem__, reverse=True)
    widths = {len(line.split()) for line in lines}
    if 2 * max(counts.values()) < len(lines):
        separators.insert(0 if max(widths) > 1 else len(separators), " ")
    elif len(widths) == 1:  # perhaps with decimal commas
        separators.append(" ")
    return [DelimitedText(source, separator, head) for separator in separators]


class DelimitedText(Sheet):
    unit = "line"

    def __init__(self, source: Source, separator: str, head: list[str]) -> None:
        super().__init__(source)
        self.separator, self._head = separator, head

    def read_head(self) -> list[tuple[int, Cells]]:
        """A title may have any quotes, so none is an error here."""
        rows = []
        with suppress(InputError):
            for row in self._split(iter(self._head), 1, strict=False, padded=False):
                rows.append(row)
        return rows[: HEAD_ROWS + 1]

    def read(self, start: int, top: Cells) -> Rows:
        # Spaces around cells are layout if the top row has them; otherwise they are data.
        padded = any(cell != cell.strip(" ") for cell in top[1:])
        rows = self._split(self._read_from(start), start, strict=not padded, padded=padded)
        if self.separator in OFTEN_UNQUOTED and self._has_quotes_as_text(start):
            rows = self._split_plainly(self._read_from(start), start)
        if padded:
            return ((line, [cell.strip() for cell in cells]) for line, cells in rows)
        return rows

    def widen(self, cells: Cells, width: int) -> Cells:
        """A spreadsheet that expects another separator saves a row as one cell, in quotes."""
        inner = self._split_one(cells[0]) if len(cells) == 1 and self.separator == "," else []
        return inner if len(inner) == width else super().widen(cells, width)

    def _read_from(self, start: int) -> Iterator[str]:
        return islice(self.source.read_lines(), start - 1, None)

    def _split(self, lines: Iterator[str], start: int, strict: bool, padded: bool) -> Rows:
        if self.separator == "::":
            yield from self._split_plainly(lines, start)
            return
        if self._head[0].startswith('"'):
            lines = map(self._double_escaped_quotes, lines)
        if is_spaced := self.separator == " ":
            lines = (f"{line.strip()}\n" for line in lines)
        reader = csv.reader(
            lines, delimiter=self.separator, strict=strict, skipinitialspace=padded or is_spaced
        )
        line = start
        try:
            for cells in reader:
                if padded and any("\n" in cell or "\r" in cell for cell in cells):
                    raise csv.Error("it runs past the end of the line")  # only strict mode notices
                yield line, cells
                line = start + reader.line_num
        except csv.Error as error:
            cause = ", or the file is cut off" if "end of data" in str(error) else f" ({error})"
            raise InputError(f"Line {line} has a misplaced or unclosed quote{cause}.") from None

    def _split_plainly(self, lines: Iterator[str], start: int) -> Rows:
        return enumerate((line.rstrip("\r\n").split(self.separator) for line in lines), start)

    def _has_quotes_as_text(self, start: int) -> bool:
        """Whether each line is a whole row, though one has quotes that CSV does not allow."""
        widths, is_malformed = set(), False
        for line in self._read_from(start):
            if line.strip():
                widths.add(line.count(self.separator))
            if len(widths) > 1:
                return False
            if '"' in line and not is_malformed:
                is_malformed = not self._split_one(line)
        return is_malformed

    def _double_escaped_quotes(self, line: str) -> str:
        """MySQL quotes every cell, and puts a backslash before a quote inside one."""
        if '\\"' in line and not self._split_one(line):
            doubled = line.replace('\\"', '""')
            return doubled if self._split_one(doubled) else line
        return line

    def _split_one(self, line: str) -> Cells:
        with suppress(csv.Error):
            return next(csv.reader([line], delimiter=self.separator, strict=True))
        return []
