"""Items as TF-IDF vectors over their terms: the words of a title, a creator's name, and so on."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.sparse import SparseRows


class Part(IntEnum):
    """Where a term comes from. It is the remainder of the term's key after dividing by PARTS."""

    TITLE = 0
    CREATOR = 1
    GROUP = 2
    CATEGORY = 3
    YEAR = 4
    DESCRIPTION = 5
    ATTRIBUTE = 6
    PHRASE = 7  # two words that follow one another in a title


PARTS = len(Part)
# Each part's share of a cosine, until a site has the ratings to learn its own.
DEFAULT_SHARES = np.array([0.22, 0.4, 0.4, 0.1, 0.1, 0.3, 0.2, 0.07])


class Terms(NamedTuple):
    """Item items[n] has the term keys[n]. No pair recurs."""

    items: Array = np.empty(0, np.int32)
    keys: Array = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    keys: Array = field(default_factory=lambda: np.empty(0, np.int64))  # sorted
    counts: Array = field(default_factory=lambda: np.empty(0, np.int32))  # of items with each
    item_count: int = 0

    def locate(self, keys: Array) -> Array:
        """Return each key's place, or one past the last if it is unknown."""
        places = self.keys.searchsorted(keys)
        if not len(self.keys):
            return places
        return np.where(self.keys.take(places, mode="clip") == keys, places, len(self.keys))


def vectorise(
    terms: Terms, shares: Array, earlier: Vocabulary | None = None
) -> tuple[SparseRows, Vocabulary]:
    """Return (items, terms) vectors of length 1, and the vocabulary that names their columns.

    Within a part, rare terms count most. Terms' rarity is judged among any earlier items too.
    """
    earlier = earlier or Vocabulary()
    keys, columns, counts = np.unique(terms.keys, return_inverse=True, return_counts=True)
    counts = counts + np.append(earlier.counts, 0)[earlier.locate(keys)]
    item_count = earlier.item_count + len(np.unique(terms.items))
    rarities = 1 + np.log((1 + item_count) / (1 + counts))
    parts = terms.keys % PARTS
    values = _normalise(rarities[columns], terms.items.astype(np.int64) * PARTS + parts)
    values = _normalise(values * np.sqrt(shares)[parts], terms.items)
    vocabulary = Vocabulary(keys, counts.astype(np.int32), item_count)
    return SparseRows.build(terms.items, columns, values), vocabulary


def _normalise(values: Array, groups: Array) -> Array:
    """Scale each group's values to length 1."""
    groups = groups - groups.min() if len(groups) else groups  # newer items have high indexes
    return values / np.sqrt(np.bincount(groups, values**2))[groups]
