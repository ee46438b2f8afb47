"""A plan in words, for the report and for the page on which staff confirm it."""

from typing import Any

from ratings.importing.planning.layouts import Column
from ratings.importing.planning.plans import ATTRIBUTE, Plan, list_meanings
from ratings.importing.planning.tables import PROBLEM_HEADER

SHOWN_COLUMNS = 200
SHOWN_ROWS = 3
_SEPARATORS = {",": "commas", ";": "semicolons", " ": "spaces", "|": "bars"}
_WORDS = {
    "image_url": "image",
    "option": "a variant's option",
    "product": "the product that a variant belongs to",
    "left_out": "whether the row is left out",
    "cancelled": "whether the order was cancelled",
    "returned": "whether it was returned",
    "hidden": "whether the item is hidden",
    "isbn": "an ISBN alias",
    "alias": "an alias",
}


def describe_plan(plan: Plan) -> list[str]:
    """Say what was assumed about the file, since a wrong guess can still parse."""
    table, name, encoding = plan.table, plan.source.name, plan.source.encoding or "utf-8"
    what = f"the sheet {table.sheet.name!r} of {name}" if table.sheet.name else name
    lines = [f"Read {what}{plan.layout.name and ' as '}{plan.layout.title}."]
    if not table.has_header:
        lines[0] += f" It has no header, and starts in {table.sheet.unit} {table.start}."
    lines += [f"  {table.name_column(n)}: {text}" for n, text in _describe_columns(plan).items()]
    unused = [table.header[n] for n in plan.unused] if table.has_header else []
    if unused := [header for header in unused if header not in ("", PROBLEM_HEADER)]:
        lines.append(f"Columns not used in {name}: {', '.join(unused[:SHOWN_COLUMNS])}.")
    if not encoding.lower().startswith(("utf", "ascii")):
        lines.append(f"{name} was read as {encoding}: check any accented letters.")
    return lines


def list_columns(plan: Plan, doubted: int | None) -> list[dict[str, Any]]:
    """Return each column's name, first cells, meaning (None if in doubt) and how it is read."""
    rows, texts = plan.table.read_first(SHOWN_ROWS), _describe_columns(plan)
    choices = list_meanings(plan.layout.kind)
    meanings: dict[int, str | None] = {}
    for use in plan.uses:
        column = use.column
        is_attribute = column.means == ATTRIBUTE and column.label not in choices
        meanings.setdefault(use.position, ATTRIBUTE if is_attribute else column.label)
    return [
        {
            "name": plan.table.name_column(n)[:100].replace("\0", ""),
            "cells": [cells[n][:60].replace("\0", "") for cells in rows],
            "meaning": None if n == doubted else meanings.get(n, ""),
            "reading": texts.get(n, "").replace("\0", ""),
        }
        for n in range(min(plan.table.width, SHOWN_COLUMNS))
    ]


def _describe_columns(plan: Plan) -> dict[int, str]:
    texts: dict[int, list[str]] = {}
    for use in sorted(plan.uses, key=lambda use: use.position):
        texts.setdefault(use.position, []).append(_describe(use.column))
    return {position: "; ".join(dict.fromkeys(parts)) for position, parts in texts.items()}


def _describe(column: Column) -> str:
    text = _WORDS.get(column.label, column.label)
    if column.means in (ATTRIBUTE, "amount"):
        text = f"the attribute {column.name or f'named in {column.named_by}'}"
    if column.split not in ("", "|", "none"):
        text += f", parted by {_SEPARATORS.get(column.split, column.split)}"
    return f"{text}, with 12.0 read as 12" if column.clean == "whole" else text
