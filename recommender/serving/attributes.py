"""Items' attributes as arrays, read when a rule first needs them and then kept up with edits."""

import json
import math
import re
import threading
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from ratings.importing.histories.titles import split_year
from recommender.content.names import list_creators
from recommender.engine.data.attributes import NO_TEXT, Attribute
from recommender.queries import fetch, select_items

Entry = tuple[int, float, int]  # an item's key, a number and a text's code
_NUMBER = re.compile(r"[-+]?(?!0\d)(\d{1,18}\.?\d*|\.\d+)", re.ASCII)
FIELDS = ("creator", "year")  # which rules can name as they name attributes


def to_text(value: str) -> str:
    """Texts are compared without regard to case, or to spaces around them."""
    return value.strip().casefold()


def to_number(text: str) -> float:
    """Return NaN unless it is a plain number. Many shops' APIs give a price as "7.50"."""
    return float(text) if _NUMBER.fullmatch(text) else math.nan


class AttributeIndex:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._is_read = False
        self._attributes: dict[str, Attribute] = {}
        self._texts: dict[str, dict[str, int]] = defaultdict(dict)
        self._names: dict[int, frozenset[str]] = {}  # of each item's attributes
        self._pending: dict[str, dict[int, list[Entry]]] = defaultdict(dict)

    def look_up(self, name: str) -> Attribute:
        """Return an attribute, with no values if no item has it."""
        with self._lock:
            if not self._is_read:
                self._read_all()
            if pending := self._pending.pop(name, None):
                self._attributes[name] = self._apply(name, pending)
            return self._attributes.get(name, Attribute())

    def update(self, item_ids: Collection[int]) -> None:
        """Read these items again. An attribute's arrays change only when it is next looked up."""
        with self._lock:
            if not self._is_read:
                return
            found = dict(self._read(item_ids))
            for item_id in item_ids:
                values = found.get(item_id, {})
                for name in self._names.get(item_id, frozenset()) | values.keys():
                    self._pending[name][item_id] = self._encode(item_id, name, values.get(name, []))
                self._names[item_id] = frozenset(values)

    def _read_all(self) -> None:
        entries: dict[str, list[Entry]] = defaultdict(list)
        shared: dict[frozenset[str], frozenset[str]] = {}  # most items have the same names
        for item_id, values in self._read(None):
            self._names[item_id] = shared.setdefault(names := frozenset(values), names)
            for name, value in values.items():
                entries[name] += self._encode(item_id, name, value)
        self._attributes = {name: self._build(name, rows) for name, rows in entries.items()}
        self._is_read = True

    def _read(self, item_ids: Collection[int] | None) -> Iterator[tuple[int, dict[str, Any]]]:
        columns = "id, CAST(attributes AS text), creator, year, title"
        for item_id, text, creator, year, title in fetch(
            f"SELECT {columns} {select_items(item_ids)}"
        ):
            year = split_year(title)[1] if year is None else year
            fields = {"creator": [*list_creators(creator)], "year": [] if year is None else year}
            yield item_id, json.loads(text) | fields

    def _encode(self, item_id: int, name: str, value: Any) -> list[Entry]:
        if isinstance(value, int | float) and not isinstance(value, bool):
            return [(item_id, value, NO_TEXT)]
        texts, given = self._texts[name], value if isinstance(value, list) else [str(value)]
        keys = dict.fromkeys(map(to_text, given))
        return [(item_id, to_number(key), texts.setdefault(key, len(texts))) for key in keys]

    def _build(self, name: str, entries: list[Entry]) -> Attribute:
        item_ids, numbers, codes = np.array(entries, float).reshape(-1, 3).T
        return Attribute(
            item_ids.astype(np.int64), numbers.copy(), codes.astype(np.int32), self._texts[name]
        )

    def _apply(self, name: str, pending: dict[int, list[Entry]]) -> Attribute:
        old = self._attributes.get(name, Attribute())
        new = self._build(name, [entry for entries in pending.values() for entry in entries])
        kept = ~np.isin(old.item_ids, [*pending])
        return Attribute(
            np.append(old.item_ids[kept], new.item_ids),
            np.append(old.numbers[kept], new.numbers),
            np.append(old.codes[kept], new.codes),
            new.texts,
        )
