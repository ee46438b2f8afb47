"""A plan gives each column of a file a meaning: the user's choice, or else its layout's."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter

from ratings.errors import InputError
from ratings.importing.formats.readers import open_sheets
from ratings.importing.formats.sheets import ABSENT, Cells
from ratings.importing.formats.sources import Source
from ratings.importing.planning.cleaning import make_cleaner
from ratings.importing.planning.layouts import (
    Column,
    Kind,
    Layout,
    choose_layout,
    find_usual,
    list_known,
    list_spellings,
    simplify,
)
from ratings.importing.planning.notation import adapt_to_values
from ratings.importing.planning.tables import Table, find_table
from ratings.text import fold

CellReader = Callable[[Cells], str]

ATTRIBUTE = "attribute"


@dataclass(frozen=True)
class Use:
    """One meaning of one of the file's columns."""

    position: int
    column: Column


@dataclass
class Plan:
    table: Table
    layout: Layout
    uses: list[Use]
    chosen: dict[int, str]  # the meanings that the user gave, by position
    scale: str = ""  # one that was given for its ratings, and that its rejected rows must keep

    @property
    def source(self) -> Source:
        return self.table.source

    @property
    def unused(self) -> list[int]:
        used = {use.position for use in self.uses}
        used |= {self.locate(use.column.named_by) for use in self.uses if use.column.named_by}
        used |= {self.locate(self.layout.parent)}
        return [position for position in range(self.table.width) if position not in used]

    def find(self, meaning: str) -> list[Use]:
        return [use for use in self.uses if use.column.means == meaning]

    def is_settled(self, meaning: str) -> bool:
        """Whether the user said which column has this meaning, or that none has."""
        return meaning in self.source.columns or meaning in self.chosen.values()

    def locate(self, headers: str) -> int:
        """Return the position of the first of these headers that the file has, or -1."""
        return _locate(self._names, list_spellings(headers))

    def make_reader(self, meaning: str) -> CellReader:
        """Return a function from a row to the first cell of this meaning that is not blank."""
        readers = [self.make_use_reader(use) for use in self.find(meaning)]
        if len(readers) == 1:
            return readers[0]
        return lambda cells: next(filter(str.strip, (read(cells) for read in readers)), "")

    def make_use_reader(self, use: Use) -> CellReader:
        position, clean = use.position, make_cleaner(use.column)
        pick: CellReader = itemgetter(position)
        if use.column.shared:
            pick = lambda cells: self.find_parent(cells)[position]  # noqa: E731
        if clean is None:
            return pick
        return lambda cells: ABSENT if (text := pick(cells)) is ABSENT else clean(text)

    def find_parent(self, cells: Cells) -> Cells | dict[int, str]:
        """Return the shared cells of the row's parent. A row with none is its own."""
        position, parents = self._parents
        return parents.get(cells[position].strip(), cells) if parents else cells

    def fill_in(self, cells: Cells) -> Cells:
        """Return a row with what it takes from its parent, so that it can be imported alone."""
        parent, own = (
            self.find_parent(cells),
            {u.position for u in self.uses if not u.column.shared},
        )
        taken = self._shared_positions - own if parent is not cells else set()
        return [parent[n] if n in taken else cell for n, cell in enumerate(cells)]

    @cached_property
    def _names(self) -> list[str]:
        return [simplify(name) for name in self.table.header]

    @cached_property
    def _shared_positions(self) -> set[int]:
        names = {self.locate(use.column.named_by) for use in self.uses} - {-1}
        return names | {use.position for use in self.uses if use.column.shared}

    @cached_property
    def _parents(self) -> tuple[int, dict[str, dict[int, str]]]:
        """The column in which rows name their parents, and the first row to have each name."""
        position, parents = self.locate(self.layout.parent), {}
        keys = [(prefix, n) for prefix, h in self.layout.known_as if (n := self.locate(h)) >= 0]
        for _, cells in self.table if position >= 0 else ():
            for prefix, n in keys:
                if cells[n].strip() and (key := prefix + cells[n].strip()) not in parents:
                    parents[key] = {n: cells[n] for n in self._shared_positions}
        return position, parents


def list_meanings(kind: Kind) -> dict[str, Column]:
    """Return the meanings that a user can give a column, by their names."""
    meanings: dict[str, Column] = {}
    for column in find_usual(kind).columns:
        meanings.setdefault(column.label, column)
    return meanings


def parse_column_names(pairs: Iterable[str]) -> dict[str, str]:
    split = [pair.partition("=") for pair in pairs]
    if not all(name.strip() and sign for name, sign, _ in split):
        raise InputError("Name a column as NAME=HEADER, such as user=customer_no.")
    return {name.strip(): header.strip() for name, _, header in split}


def make_plan(source: Source, kind: Kind) -> Plan:
    """The plan may lack a column or leave a doubt: `doubts.py` says so, before rows are read."""
    meanings = list_meanings(kind)
    if unknown := set(source.columns) - set(meanings):
        raise InputError(f"There is no column {min(unknown)!r}: use {', '.join(meanings)}.")
    return plan_table(find_table(open_sheets(source), kind), kind)


def plan_table(table: Table, kind: Kind) -> Plan:
    source = table.source
    layout = choose_layout(kind, table.header) if table.has_header else _lay_out_rows(table, kind)
    chosen = {find_named(table, header): name for name, header in source.columns.items() if header}
    chosen |= {n: name for n, name in source.meanings.items() if n < table.width}
    meanings = list_meanings(kind)
    uses = [Use(n, meanings[name]) for n, name in chosen.items() if name in meanings]
    settled = {*source.columns, *chosen.values()}
    uses += _follow_layout(table, layout, settled, set(chosen))
    if kind == Kind.ITEMS:
        attributes = {n: table.name_column(n) for n, name in chosen.items() if name == ATTRIBUTE}
        attributes |= {find_named(table, name): name.strip() for name in source.attributes}
        uses = [use for use in uses if use.column.name not in attributes.values()]
        uses += [Use(n, Column(ATTRIBUTE, name=name)) for n, name in attributes.items()]
    if not layout.exact:
        uses = [replace(u, column=adapt_to_values(u.column, table, u.position)) for u in uses]
    return Plan(table, layout, uses, chosen)


def _follow_layout(table: Table, layout: Layout, settled: set[str], chosen: set[int]) -> list[Use]:
    """Place the layout's columns, but for the meanings and positions that the user has settled."""
    if not table.has_header:
        order = layout.order if table.width <= len(layout.order) else ()
        meanings = list_meanings(layout.kind)
        placed = [(n, name) for n, name in enumerate(order[: table.width]) if name not in settled]
        return [Use(n, meanings[name]) for n, name in placed if n not in chosen]
    names = ["" if n in chosen else simplify(name) for n, name in enumerate(table.header)]
    free, uses = list(names), []
    for column in layout.all_columns:
        # Most usual headers have one meaning, but an ISBN that is the id is an alias too.
        may_share = column.means in ("alias", "returned") or (
            layout.name and column in layout.columns
        )
        position = _locate(names if may_share else free, column.spellings)
        if position >= 0 and column.label not in settled:
            uses.append(Use(position, column))
            free[position] = ""
    return uses


def _lay_out_rows(table: Table, kind: Kind) -> Layout:
    """Choose the layout of a file with no header, and make its table as wide as most rows."""
    rows = table.read_first()
    lines = [table.sheet.separator.join(cells) for cells in rows]
    layout = next((one for one in list_known(kind) if one.fits_rows(lines)), find_usual(kind))
    filled = Counter(max(n for n, cell in enumerate(cells, 1) if cell.strip()) for cells in rows)
    width = max(min(max(map(len, rows)), len(layout.order)), filled.most_common(1)[0][0])
    table.top = (table.top + [""] * width)[:width]
    return layout


def find_named(table: Table, name: str) -> int:
    """Return the position of the column with this header, or with this number, counting from 1."""
    for spell in (str.strip, fold, simplify):
        found = [n for n, header in enumerate(table.header) if spell(header) == spell(name) != ""]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"{table.source.name} has several columns headed {name!r}.")
    if re.fullmatch(r"[1-9]\d{0,3}", name) and int(name) <= table.width:
        return int(name) - 1
    start = ", ".join(table.top)[:200]
    raise InputError(f"{table.source.name} has no column headed {name!r}. It starts {start!r}.")


def _locate(names: list[str], spellings: list[str]) -> int:
    return next((names.index(spelling) for spelling in spellings if spelling in names), -1)
