"""The layouts of files, which `layouts.toml` lists and explains."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self

from ratings.importing.formats.sheets import Cells


class Kind(StrEnum):
    RATINGS = "ratings"
    ITEMS = "items"
    HISTORY = "history"


@dataclass(frozen=True)
class Column:
    """What a column means, and how its cells are cleaned."""

    means: str
    header: str = ""
    name: str = ""
    named_by: str = ""
    shared: bool = False
    clean: str = ""
    pattern: str = ""
    prefix: str = ""
    true_if: str = ""
    if_blank: str = ""
    split: str = ""

    @property
    def label(self) -> str:
        """The name by which users know its meaning."""
        return "isbn" if self.clean == "isbn" else self.name or self.means

    @property
    def spellings(self) -> list[str]:
        return list_spellings(self.header)


@dataclass(frozen=True)
class Layout:
    kind: Kind
    name: str = ""
    columns: tuple[Column, ...] = ()
    headers: Sequence[str] = ()
    every_row: str = ""
    some_row: str = ""
    order: Sequence[str] = ()
    usual: bool = False
    exact: bool = False
    scale: str = ""
    parent: str = ""
    known_as: Sequence[Sequence[str]] = ()
    needs: str = ""
    medium: str = ""

    @classmethod
    def build(cls, kind: str, columns: Sequence[dict[str, Any]] = (), **fields: Any) -> Self:
        return cls(Kind(kind), columns=tuple(Column(**column) for column in columns), **fields)

    @property
    def title(self) -> str:
        return f"an export from {self.name}" if self.kind == Kind.HISTORY else self.name

    @property
    def all_columns(self) -> list[Column]:
        """Its own columns, and if it has the usual ones too, those that mean something else."""
        own = {(column.means, column.name) for column in self.columns}
        usual = find_usual(self.kind).columns if self.usual else ()
        return [*self.columns, *(c for c in usual if (c.means, c.name) not in own)]

    def fits_header(self, header: Cells) -> bool:
        names = set(map(_squash, header))
        return bool(self.headers) and all(
            not names.isdisjoint(map(_squash, wanted.split("|"))) for wanted in self.headers
        )

    def fits_rows(self, lines: Sequence[str]) -> bool:
        return (
            bool(self.every_row)
            and all(re.fullmatch(self.every_row, line) for line in lines)
            and any(re.search(self.some_row, line) for line in lines)
        )


@cache
def load_layouts() -> list[Layout]:
    with Path(__file__).with_suffix(".toml").open("rb") as file:
        return [Layout.build(**fields) for fields in tomllib.load(file)["layout"]]


def list_known(kind: Kind) -> list[Layout]:
    return [layout for layout in load_layouts() if layout.kind == kind and layout.name]


def find_usual(kind: Kind) -> Layout:
    """Return the layout of any file that is not a known export."""
    usual = (layout for layout in load_layouts() if layout.kind == kind and not layout.name)
    return next(usual, Layout(kind))


def choose_layout(kind: Kind, header: Cells) -> Layout:
    return next((one for one in list_known(kind) if one.fits_header(header)), find_usual(kind))


def list_spellings(headers: str) -> list[str]:
    return [simplify(header) for header in headers.split("|") if header]


def simplify(header: str) -> str:
    """Make `userId`, `User-ID`, RecBole's `user_id:token` and Google's `g:user_id` the same."""
    return _squash(header.strip().removeprefix("g:").partition(":")[0])


@lru_cache(maxsize=5000)
def _squash(header: str) -> str:
    return re.sub(r"[\W_]", "", header[:200].casefold().removeprefix("g:"))
