"""Read the rows of a file as items."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from ratings.errors import InputError
from ratings.importing import cells as read
from ratings.importing.formats.sheets import ABSENT, Cells
from ratings.importing.planning.doubts import ask_if_items_are_ratings, require_columns
from ratings.importing.planning.layouts import Column
from ratings.importing.planning.plans import Plan, find_named
from ratings.importing.report import Report
from ratings.text import check_id
from ratings.writing.catalogue import ItemRecord, check_value, find_limit

ItemParser = Callable[[Cells], ItemRecord | None]

_NO_CATEGORY = "(no genres listed)"
_TEXTS = {"title", "creator", "description", "group"}
_DISPENSABLE = {"year", "url", "image_url", "amount", "alias"}  # a bad one does not stop the file
_PLACE = re.compile(r"\{([^{}]+)\}")
_OTHER_SCHEME = re.compile(r"\s*(?!https?:)[a-z]+:(?!\d)", re.IGNORECASE)


@dataclass
class CheckedItems:
    """A file that has been read once, and found good enough to store."""

    ids: set[str]  # also those of rejected rows, with "" for one that cannot be told
    records: Iterator[ItemRecord]  # a second reading, with one record for each item


def read_items(plan: Plan, report: Report, parse: ItemParser | None = None) -> CheckedItems:
    ask_if_items_are_ratings(plan)
    require_columns(plan, "product" if plan.find("product") else "item")
    parser = ItemRowParser(plan)
    row_counts: Counter[str] = Counter()
    variants, named, read_id = defaultdict(set), set(), plan.make_reader("item")

    def note_id(cells: Cells) -> None:
        is_aligned = len(cells) == plan.table.width and cells[-1] is not ABSENT
        named.add(read_id(cells) if is_aligned else "")

    rows = report.read(plan, parse or parser, on_rejection=note_id)
    for record in filter(None, rows):
        row_counts[record["external_id"]] += 1
        if "product" in record:
            variants[record["product"]].add(record["external_id"])
    report.notes += parser.list_notes()
    if repeated := sum(count > 1 for count in row_counts.values()):
        report.notes.append(
            f"Items with several rows: {repeated:,}. Their categories and aliases were joined; "
            "in other columns the last value that is not blank counts."
        )
    again = filter(None, Report(skip_invalid=True).read(plan, parse or parser))
    groups = {product for product, ids in variants.items() if len(ids) > 1}
    return CheckedItems({*row_counts, *named}, _join_repeats(_group(again, groups), row_counts))


class ItemRowParser:
    """Gives a row's record, or None for a row that describes no item."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._read_id = plan.make_reader("item")
        self._fields = [
            (use.column, plan.make_use_reader(use), plan.locate(use.column.named_by))
            for use in sorted(plan.uses, key=lambda use: use.column.means == "attributes")
            if use.column.means != "item"
        ]
        needed = (plan.locate(header) for header in plan.layout.needs.split("|"))
        self._needed = [position for position in needed if position >= 0]
        self._make_url = _compile_url(plan) if plan.source.url_template else None
        self._repairs: dict[str, list[Any]] = {}  # how often each was made, and where first

    def __call__(self, cells: Cells) -> ItemRecord | None:
        if self._needed and not any(cells[position].strip() for position in self._needed):
            return None
        record: ItemRecord = {"external_id": self._read_id(cells)}
        for column, read_cell, name_position in self._fields:
            if (text := read_cell(cells)) is ABSENT:
                continue
            name = column.name
            if name_position >= 0:
                name = (
                    cells[name_position] or self._plan.find_parent(cells)[name_position]
                ).lower()
            try:
                self._put(record, column, name.strip(), text)
            except InputError as error:
                if column.means not in _DISPENSABLE or (
                    column.means == "url" and _OTHER_SCHEME.match(text)
                ):
                    raise
                self._note(f"Rows whose bad {column.label} was left out", record, f": {error}")
        if self._make_url:
            record["url"] = check_value("url", self._make_url(cells))
        return None if record.pop("left_out", False) else _name_variant(record)

    def list_notes(self) -> list[str]:
        return [f"{what}: {n:,}, such as {first}" for what, (n, first) in self._repairs.items()]

    def _put(self, record: ItemRecord, column: Column, name: str, text: str) -> None:
        """Add a cell to the record. Of several with one meaning, the first with a value counts."""
        key = column.means
        if key == "alias":
            if text:
                record.setdefault("more_aliases", []).extend(check_value("aliases", [text]))
        elif key in ("attribute", "amount", "option", "attributes"):
            if key == "option" and text.strip():
                record.setdefault("options", []).append(text.strip())
            attributes = record.setdefault("attributes", {})
            for attribute, value in _read_attributes(column, name, text).items():
                if attributes.get(attribute) is None:
                    attributes[attribute] = value
        elif not record.get(key):
            value = _read_field(column, text, self._plan.layout.exact)
            if key in _TEXTS or key == "categories":
                value = self._shorten(record, key, value)
            record[key] = value if key in ("product", "left_out") else check_value(key, value)

    def _shorten(self, record: ItemRecord, key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._shorten(record, key, name) for name in value]
        if len(value) > (limit := find_limit(key)):
            self._note(f"Rows whose {key} was shortened to {limit:,} characters", record, "")
        return read.shorten(value, limit)

    def _note(self, what: str, record: ItemRecord, detail: str) -> None:
        first = f"item {record['external_id'][:50]!r}{detail}".rstrip(".") + "."
        self._repairs.setdefault(what, [0, first])[0] += 1


def _compile_url(plan: Plan) -> Callable[[Cells], str]:
    """Return a function that puts a row's cells in the places of the template's {headers}."""
    template = plan.source.url_template
    positions = {name: find_named(plan.table, name) for name in _PLACE.findall(template)}
    return lambda cells: _PLACE.sub(
        lambda place: quote(cells[positions[place[1]]].strip(), safe=""), template
    )


def _read_field(column: Column, text: str, is_exact: bool) -> Any:
    match column.means:
        case "categories" | "aliases" if is_exact:
            return read.read_list(text)
        case "categories" | "aliases":
            return [name for name in _read_names(column, text) if name != _NO_CATEGORY]
        case "creator" | "description" if not is_exact and text.startswith("["):
            joint = "; " if column.means == "creator" else "\n"
            return text.strip() if (parts := read.parse_list(text)) is None else joint.join(parts)
        case "year":
            return read.read_year(text)
        case "position":
            return read.read_number(text, "position")
        case "hidden" | "left_out":
            return read.read_truth(text)
        case "group" | "url" | "image_url":
            return read.read_label(text)
    return text.strip()


def _read_names(column: Column, text: str) -> list[str]:
    if (names := read.parse_list(text)) is not None:
        return read.read_list("|".join(names))
    if array := re.fullmatch(r"\{([^:\n\r]*)\}", text.strip()):  # as PostgreSQL writes one
        return read.read_list("|".join(next(csv.reader([array[1]]), [])))
    return read.read_list(
        read.read_label(text), "|" if column.split in ("", "none") else column.split
    )


def _read_attributes(column: Column, name: str, text: str) -> dict[str, Any]:
    value: Any
    if column.means == "attributes":
        return read.read_object(text)
    if not name or (column.means == "option" and not text.strip()):
        return {}
    if column.means == "amount":
        value = read.read_amount(text, name)
        value = int(value) if value is not None and value.is_integer() else value
    elif column.split:
        value = _read_names(column, text) or None
    elif column.means == "option" or (column.header and not column.true_if):
        value = text.strip() or None  # a size of 38 is a name, as XL is
    else:
        value = read.read_attribute(text, name)
    return {name: value}


def _name_variant(record: ItemRecord) -> ItemRecord:
    """A variant's title ends in its options, as in an order. With no id, they give it one."""
    options = record.pop("options", [])
    if options and record.get("title"):
        title = f"{record['title']} - {' / '.join(options)}"
        record["title"] = check_value("title", read.shorten(title, find_limit("title")))
    if not record["external_id"] and record.get("product"):
        record["external_id"] = "/".join([record["product"], *options])
    check_id(record["external_id"], "item")
    check_value("attributes", record.get("attributes", {}))
    return record


def _group(records: Iterable[ItemRecord], groups: set[str]) -> Iterator[ItemRecord]:
    """Give a group only to products with several variants, since a title may name a series."""
    for record in records:
        if (product := record.pop("product", None)) in groups:
            record.setdefault("group", product.replace("\0", "")[: find_limit("group")])
        yield record


def _join_repeats(records: Iterable[ItemRecord], row_counts: Counter[str]) -> Iterator[ItemRecord]:
    """Yield one record an item. A database's export often has a row for each category."""
    unfinished: dict[str, ItemRecord] = {}
    for record in records:
        id_ = record["external_id"]
        joined = unfinished.setdefault(id_, {})
        for key, value in record.items():
            if isinstance(value, list):
                joined.setdefault(key, []).extend(value)
            elif isinstance(value, dict):
                given = {name: cell for name, cell in value.items() if cell is not None}
                joined[key] = value | joined.get(key, {}) | given
            elif value or isinstance(value, float) or key not in joined:
                joined[key] = value
        row_counts[id_] -= 1
        if row_counts[id_] <= 0:
            yield unfinished.pop(id_)
