"""Read a file that is stored in the database as rows of bytes, without copying it to a disk."""

import io
from bisect import bisect_right
from itertools import accumulate
from typing import IO, Any

from django.db.models import QuerySet
from django.db.models.functions import Length

CHUNK_BYTES = 4 << 20


def open_chunks(chunks: QuerySet[Any]) -> IO[bytes]:
    """Return a seekable file of the rows' `data`, in the queryset's order."""
    return io.BufferedReader(_ChunkReader(chunks))


class _ChunkReader(io.RawIOBase):
    def __init__(self, chunks: QuerySet[Any]) -> None:
        self._chunks = chunks
        sizes = dict(chunks.values_list("pk", Length("data")))
        self._keys, self._starts = list(sizes), [0, *accumulate(sizes.values())]
        self._position = 0
        self._loaded, self._data = -1, memoryview(b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._starts[-1]}
        self._position = max(origins[whence] + offset, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        number = bisect_right(self._starts, self._position) - 1
        if number == len(self._keys):
            return 0
        if number != self._loaded:
            row = self._chunks.filter(pk=self._keys[number])
            if (data := row.values_list("data", flat=True).first()) is None:
                raise EOFError("it was deleted while it was being read")
            self._loaded, self._data = number, memoryview(data)
        part = self._data[self._position - self._starts[number] :][: len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)
