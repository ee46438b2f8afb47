"""Who made an item, and which series it belongs to."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ratings.text import fold
from recommender.engine.data.catalogue import Names
from recommender.engine.data.series import NO_GROUP, Series
from recommender.engine.sparse import SparseRows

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


def _to_key(group: str) -> str:
    return " ".join(group.casefold().replace("’", "'").split()).strip(" ,")


@lru_cache(maxsize=100_000)
def list_creators(text: str) -> tuple[str, ...]:
    """Return a key for each name, the same for "J.R.R. Tolkien" and "Tolkien, J. R. R."."""
    names = (" ".join(sorted(fold(name).split())) for name in _BETWEEN_NAMES.split(text))
    return tuple(dict.fromkeys(filter(None, names)))


def build_names(volumes: Sequence[Volume], creators: Sequence[Sequence[str]]) -> Names:
    return Names(_build_series(volumes, creators), build_facet(creators))


def _build_series(volumes: Sequence[Volume], creators: Sequence[Sequence[str]]) -> Series:
    """Number the groups. Titles may give two authors' series one name, and so one number twice."""
    authors = defaultdict(list)
    for volume, names in zip(volumes, creators, strict=True):
        if volume.is_guessed and names and not math.isnan(volume.position):
            authors[volume.group, volume.position].append(set(names))
    clashes = {group for (group, _), sets in authors.items() if not set.intersection(*sets)}
    numbers: dict[Hashable, int] = {"": NO_GROUP}
    groups = [
        numbers.setdefault((group, *names[:1]) if group in clashes else group, len(numbers) - 1)
        for (_, group, *_), names in zip(volumes, creators, strict=True)
    ]
    positions = np.array([volume.position for volume in volumes], float)
    sets = [(item, place) for item, volume in enumerate(volumes) for place in volume.holds]
    return Series(
        np.array(groups, int), positions, SparseRows.build(*np.array(sets, int).reshape(-1, 2).T)
    )


def build_facet(values: Iterable[Iterable[Hashable]]) -> SparseRows:
    """Given each item's values, return (items, values) with a 1 for each."""
    numbers: dict[Hashable, int] = {}
    pairs = [
        (item, numbers.setdefault(value, len(numbers)))
        for item, own in enumerate(values)
        for value in dict.fromkeys(own)
    ]
    return SparseRows.build(*np.array(pairs, int).reshape(-1, 2).T)
