"""Excel's and OpenDocument's spreadsheets."""

import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from ratings.errors import InputError
from ratings.importing.formats.sheets import Cells, Rows, Sheet, write_cell
from ratings.importing.formats.sources import Source


def open_workbook(source: Source) -> list[Sheet]:
    """Return the worksheet that the user named, or else all that are not hidden."""
    content = source.read_whole()
    try:
        if zipfile.is_zipfile(content):
            source.check_size(sum(part.file_size for part in zipfile.ZipFile(content).infolist()))
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if source.sheet:
            names = [name for name in book.sheet_names if name.lower() == source.sheet.lower()]
        if not names:
            listed = ", ".join(book.sheet_names)
            raise InputError(f"{source.name} has the sheets {listed}. Name one with --sheet.")
        return [
            Worksheet(source, book.get_sheet_by_name(name, load_merged_cells=True))
            for name in names
        ]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {source.name} as a spreadsheet: {error}.") from None


class Worksheet(Sheet):
    def __init__(self, source: Source, sheet: CalamineSheet) -> None:
        super().__init__(source)
        self.name, self._sheet = sheet.name, sheet

    def read(self, start: int, top: Cells) -> Rows:
        # An error such as #REF! must not pass for a blank, which in ratings is a purchase.
        rows: Iterator[Any] = self._sheet.iter_rows(preserve_errors=True)
        for number, values in islice(enumerate(self._unmerge(rows), start=1), start - 1, None):
            yield number, [write_cell(getattr(value, "value", value)) for value in values]

    def _unmerge(self, rows: Iterator[list[Any]]) -> Iterator[list[Any]]:
        """Give a cell that is merged over several rows to each of them."""
        left, last_rows = (self._sheet.start or (0, 0))[1], {}
        with suppress(MergedCellsNotSupported):
            ranges = self._sheet.merged_cell_ranges
            last_rows = {(top, column - left): bottom for (top, column), (bottom, _) in ranges}
        carried: dict[int, tuple[int, Any]] = {}  # by column: the last row, and the value
        for row, values in enumerate(rows):
            for column, value in enumerate(values) if last_rows else ():
                if (row, column) in last_rows:
                    carried[column] = last_rows[row, column], value
                elif column in carried and row <= carried[column][0]:
                    values[column] = carried[column][1]
            yield values
