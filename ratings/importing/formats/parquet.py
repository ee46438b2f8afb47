"""Parquet, which needs the `parquet` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ratings.errors import InputError
from ratings.importing.formats.sheets import Cells, Rows, Sheet, write_cell
from ratings.importing.formats.sources import Source

BATCH_ROWS = 5000


class ParquetFile(Sheet):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._content = source.read_whole().getvalue()
        with self._open() as file:
            self.keys = file.schema_arrow.names

    def read(self, start: int, top: Cells) -> Rows:
        return enumerate(map(list, self._read_cells()), start=1)

    def _read_cells(self) -> Iterator[tuple[str, ...]]:
        size = 0
        with self._open() as file:
            for batch in file.iter_batches(BATCH_ROWS):
                self.source.check_size(size := size + batch.nbytes)
                columns = (map(write_cell, column.to_pylist()) for column in batch.columns)
                yield from zip(*columns, strict=True)

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            from pyarrow import ArrowException, BufferReader, parquet
        except ImportError:
            raise InputError(
                f"{self.source.name} is Parquet. To read it, install Recsite's `parquet` extra: "
                "pip install pyarrow"
            ) from None
        try:
            yield parquet.ParquetFile(BufferReader(self._content))
        except (ArrowException, OSError, OverflowError) as error:
            raise InputError(f"{self.source.name} is cut off or damaged ({error}).") from None
