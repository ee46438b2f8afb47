"""Who made an item, and which series it belongs to."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ratings.text import fold
from recommender.engine.arrays import Array
from recommender.engine.data.catalogue import Names
from recommender.engine.data.series import NO_GROUP, Series

# "(Discworld, #3)", "(Discworld, #33; Moist, #1)", "(Dune Book 2)" or a set, "(Twilight, #1-4)".
_SERIES = re.compile(
    r"""\( (?P<name>[^()\#;]{1,200}?) (?:\# | \b(?:book|vol\.?|volume|band|tome|libro)\s)
    (?P<number>\d{1,4}(?:\.\d{1,2})?)
    (?P<more> \s?[-–]\s?\#?(?P<last>\d\d?)\b[^();]* | \s?[-–,&]\s?\#?\d[^();]* )?
    (?:;[^()]*)? \) \s*$""",
    re.IGNORECASE | re.VERBOSE,
)
# What a shop numbers without making a series of it, as in "Paint brush (Size #2)".
_NOT_SERIES = re.compile(r"(size|no|nr|number|model|style|type|colou?r|shade|design|item|pack)\.?")
# A comma or "&" parts two names only if a full name follows, which has two words and does not end
# in an initial. So these are one each: "Acme, Inc.", "Tolkien, J. R. R." and "Tiffany & Co".
_BETWEEN_NAMES = re.compile(r"[;|]|[,&](?=\s*[^\s,;|&][^,;|&]*\s[^,;|&\s]*\w\w\W*?(?:[,;|&]|$))")


class Volume(NamedTuple):
    title: str  # without the name of the series
    group: str  # "" for none
    position: float  # NaN for none
    holds: range = range(0)  # the positions of the volumes in a boxed set
    is_guessed: bool = False  # whether the group comes from the title


NO_VOLUME = Volume("", "", math.nan)
Named = tuple[Volume, Sequence[str]]  # and the creators


def read_volume(title: str, group: str, position: float | None) -> Volume:
    """Take the group and the position from the item, or else from the end of its title."""
    volume = Volume(title, _to_key(group), math.nan if position is None else position)
    match = _SERIES.search(title) if title.endswith(")") else None
    if not match or not (name := _to_key(match["name"])) or _NOT_SERIES.fullmatch(name):
        return volume
    volume = volume._replace(
        title=title[: match.start()], group=volume.group or name, is_guessed=not volume.group
    )
    if position is not None:
        return volume
    if match["last"]:
        return volume._replace(
            holds=range(math.ceil(float(match["number"])), int(match["last"]) + 1)
        )
    return volume if match["more"] else volume._replace(position=float(match["number"]))


def name_series(title: str, group: str) -> str:
    """Return the name of an item's series as it is written, if `read_volume` finds one."""
    match = _SERIES.search(title)
    return group or (match["name"].strip(" ,") if match else "")


def split_creators(text: str) -> list[str]:
    """Return each name as it is written."""
    return [name.strip() for name in _BETWEEN_NAMES.split(text) if fold(name)]


def _to_key(group: str) -> str:
    return " ".join(group.casefold().replace("’", "'").split()).strip(" ,")


@lru_cache(maxsize=100_000)
def list_creators(text: str) -> tuple[str, ...]:
    """Return a key for each name, the same for "J.R.R. Tolkien" and "Tolkien, J. R. R."."""
    names = (" ".join(sorted(fold(name).split())) for name in split_creators(text))
    return tuple(dict.fromkeys(names))


def build_names(volumes: Sequence[Volume], creators: Sequence[Sequence[str]]) -> Names:
    return NameIndex().update(dict(enumerate(zip(volumes, creators, strict=True))), len(volumes))


class NameIndex:
    """Numbers the groups and creators of items, and follows changes to a few of them."""

    def __init__(self) -> None:
        self._names = Names()
        self._creators: dict[str, int] = {}
        self._groups: dict[Hashable, int] = {}
        self._group_of: dict[int, str] = {}
        self._members: dict[str, dict[int, Named]] = defaultdict(dict)

    def update(self, changed: Mapping[int, Named], item_count: int) -> Names:
        """Given the volume and the creators of some items, by index, return those of all."""
        pairs = [
            (place, self._creators.setdefault(name, len(self._creators)))
            for place, (_, names) in enumerate(changed.values())
            for name in names
        ]
        creators = self._names.creators.replace_rows(np.array([*changed], int), *_to_columns(pairs))
        self._names = Names(self._update_series(changed, item_count), creators)
        return self._names

    def _update_series(self, changed: Mapping[int, Named], item_count: int) -> Series:
        touched: dict[str, None] = {}
        for item, (volume, names) in changed.items():
            if former := self._group_of.pop(item, ""):
                del self._members[former][item]
                touched[former] = None
            if volume.group:
                self._group_of[item] = volume.group
                self._members[volume.group][item] = volume._replace(title=""), names
                touched[volume.group] = None
        old, items = self._names.series, np.array([*changed], int)
        groups = np.append(old.groups, np.full(item_count - len(old.groups), NO_GROUP))
        positions = np.append(old.positions, np.full(item_count - len(old.positions), np.nan))
        groups[items], positions[items] = NO_GROUP, [v.position for v, _ in changed.values()]
        for group in touched:
            self._number_group(group, groups)
        held = [
            (n, place) for n, (volume, _) in enumerate(changed.values()) for place in volume.holds
        ]
        sets = old.sets.replace_rows(items, *_to_columns(held))
        is_same = np.array_equal(groups, old.groups) and np.array_equal(
            positions, old.positions, True
        )
        return old if is_same and sets is old.sets else Series(groups, positions, sets)

    def _number_group(self, group: str, numbers: Array) -> None:
        """Titles may give two authors' series one name, and so one position twice."""
        members, authors = self._members[group], defaultdict(list)
        for volume, names in members.values():
            if volume.is_guessed and names and not math.isnan(volume.position):
                authors[volume.position].append(set(names))
        is_shared = any(not set.intersection(*sets) for sets in authors.values())
        for item, (_, names) in members.items():
            key = (group, *names[:1]) if is_shared else group
            numbers[item] = self._groups.setdefault(key, len(self._groups))


def _to_columns(pairs: list[tuple[int, int]]) -> Array:
    return np.array(pairs, int).reshape(-1, 2).T
