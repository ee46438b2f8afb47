"""A file to import, and its bytes or lines once it is unpacked."""

import codecs
import gzip
import io
import sys
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO, cast

import chardet

from ratings.errors import InputError
from ratings.importing.formats.archives import ZIP_DAMAGE, UploadedPath

# Without "ascii", a plain sample passes for a Windows code page and garbles UTF-8 further down.
ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16"),
    *("cp1252", "cp1251", "cp932", "gb18030", "cp949"),
]
LIKE_CP1252 = ["cp1250", "cp1254"]  # the same but for a few letters, so a guess cannot be trusted
SAMPLE_BYTES = 16 << 20
MAX_LINE = 1 << 20  # characters
BLOCK = 1 << 14  # characters
GZIP_SIGNATURE = b"\x1f\x8b"


@dataclass
class Source:
    """A file, with what the user said about reading it."""

    path: Path | zipfile.Path | UploadedPath
    encoding: str | None = None
    sheet: str | None = None
    has_header: bool | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # a meaning's header, or "" for none
    meanings: Mapping[int, str] = field(default_factory=dict)  # by position; "" leaves one unused
    attributes: Sequence[str] = ()  # headers of columns to keep as items' attributes
    url_template: str = ""  # of items' addresses, with headers in braces
    date_order: str | None = None
    list_separator: str | None = None
    unrated: float | None = None  # a number that the file writes for "no rating"
    max_bytes: int = sys.maxsize  # after decompression
    on_progress: Callable[[int], object] = lambda lines: None
    ends_mid_line: bool = False  # once text has been read to its end: whether it lacks a line break

    @property
    def name(self) -> str:
        return self.path.name

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if isinstance(self.path, zipfile.Path):  # which states its size, so refuse it at once
            self.check_size(self.path.root.getinfo(self.path.at).file_size)
        try:
            with self.path.open("rb") as file:
                is_gzipped = file.read(2) == GZIP_SIGNATURE
                file.seek(0)
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if is_gzipped else file
        except InputError:
            raise
        except (OSError, *ZIP_DAMAGE) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot read {self.path}: {cause}.") from None

    def read_whole(self) -> io.BytesIO:
        """For formats that are not read from start to end."""
        content = io.BytesIO()
        with self.open() as file:
            while block := file.read(SAMPLE_BYTES):
                content.write(block)
                self.check_size(content.tell())
        content.seek(0)
        return content

    def read_lines(self) -> Iterator[str]:
        """Yield the lines, with their ends."""
        return chain.from_iterable(map(self._split_block, self.read_text()))

    def read_text(self) -> Iterator[str]:
        """Yield the text in blocks that end with a line, unless that is longer than MAX_LINE."""
        if self.encoding is None:
            self.encoding = self._detect_encoding()
        with self.open() as file:
            try:
                text, size, last = io.TextIOWrapper(file, self.encoding, newline=""), 0, ""
                while block := text.read(BLOCK) + text.readline(MAX_LINE):
                    self.check_size(size := size + len(block))
                    # Files that were joined end to end have several byte order marks.
                    yield (last := block.removeprefix("\ufeff").replace("\n\ufeff", "\n"))
                self.ends_mid_line = not last.endswith(("\n", "\r"))
            except (UnicodeError, LookupError) as error:
                raise InputError(
                    f"Cannot read {self.name} as {self.encoding} ({error}). It may be cut off; "
                    "if not, name its encoding with --encoding."
                ) from None

    def check_size(self, size: int) -> None:
        if size > self.max_bytes:
            raise InputError(f"{self.name} unpacks to over {self.max_bytes >> 20:,} MB.")

    def _split_block(self, block: str) -> Iterator[str]:
        if len(block) > MAX_LINE and not block.endswith(("\n", "\r")):
            raise InputError(f"{self.name} has a line of over {MAX_LINE:,} characters.")
        return io.StringIO(block, newline="")

    def _detect_encoding(self) -> str:
        with self.open() as file:
            sample = file.read(SAMPLE_BYTES)
        known = ENCODINGS + LIKE_CP1252
        guess = chardet.detect(sample, max_bytes=SAMPLE_BYTES, include_encodings=known)["encoding"]
        if guess is None:
            raise InputError(
                f"{self.name} is not CSV, JSON, XML, Excel or Parquet. Save it as one of those, "
                "or name its encoding with --encoding."
            )
        if (name := codecs.lookup(guess).name) not in LIKE_CP1252:
            return "utf-8" if name == "ascii" else guess
        if sample.decode(name, "replace") != sample.decode("cp1252", "replace"):
            raise InputError(
                f"{self.name} could be in {name} or cp1252. Save it as UTF-8, "
                "or say which with --encoding."
            )
        return "Windows-1252"
