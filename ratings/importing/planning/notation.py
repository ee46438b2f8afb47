"""How a column writes its ids or lists, as its values show."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from ratings.importing.cells import parse_list, read_list
from ratings.importing.planning.layouts import Column, simplify
from ratings.importing.planning.tables import Table
from ratings.models import Event, Item, Rater

_WHOLE_NUMBER = re.compile(r"\d+(\.0+)?", re.ASCII)
_STORED_IDS: dict[str, tuple[Any, str]] = {
    "user": (Rater, "external_id"),
    "item": (Item, "external_id"),
    "order": (Event, "order"),
}


def adapt_to_values(column: Column, table: Table, position: int) -> Column:
    if column.means in _STORED_IDS and not column.clean:
        (values,) = table.sample([position])
        return replace(column, clean="whole") if _are_floats(values, column.means) else column
    if column.means == "categories" and table.source.list_separator:
        return replace(column, split=table.source.list_separator)
    if column.means == "categories" and not column.split:
        (values,) = table.sample([position])
        return replace(column, split=_find_separator(values, simplify(table.name_column(position))))
    return column


def _are_floats(ids: list[str], meaning: str) -> bool:
    """Whether whole numbers were saved as 12.0, as pandas does, and the site has none so."""
    decimals = [id_ for id_ in ids if "." in id_]
    if not decimals or not all(map(_WHOLE_NUMBER.fullmatch, ids)):
        return False
    model, field = _STORED_IDS[meaning]
    return not model.objects.filter(**{f"{field}__in": decimals[:500]}).exists()


def _find_separator(values: list[str], header: str) -> str:
    """Commas or semicolons part genres, and categories whose names recur in other company.

    So "Drama, Romance" beside "Action, Drama" is two, and "Food, Drink & Tobacco" alone is one.
    """
    cells = {value for value in values if parse_list(value) is None}
    if any("|" in cell for cell in cells):
        return "|"
    for separator in ";,":
        lists = [set(read_list(cell, separator)) for cell in cells]
        counts = Counter(name for names in lists for name in names)
        recur = [any(counts[name] > 1 for name in names) for names in lists if len(names) > 1]
        if recur and (header.startswith("genre") or 2 * sum(recur) > len(recur)):
            return separator
    return "|"
