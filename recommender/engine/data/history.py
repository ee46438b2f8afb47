"""One person's ratings as arrays, and what a rating's level means."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from recommender.engine.arrays import Array

LIKED = 0.75 - 1e-6  # the top quarter of the scale: four stars of five
DISLIKED = 0.4 - 1e-6  # below this, such as two stars of five, a rating counts against
LOWEST_STRENGTH = 0.4
EVIDENCE_LEVELS = np.array([0, 0.25, DISLIKED - 1e-6, DISLIKED, 1])
EVIDENCE_VALUES = np.array([-0.5, -0.05, 0, 0.7, 1])


@dataclass(frozen=True, eq=False)
class History:
    items: Array  # item indexes, each at most once
    levels: Array  # 0 at the bottom of the scale and 1 at its top; NaN for a purchase
    times: Array  # Unix time; NaN if undated
    dismissed: Array = field(default_factory=lambda: np.empty(0, int))  # never to be offered

    def __len__(self) -> int:
        return len(self.items)

    def select(self, chosen: Array | slice) -> "History":
        """Keep some of the ratings."""
        items, levels, times = self.items[chosen], self.levels[chosen], self.times[chosen]
        return replace(self, items=items, levels=levels, times=times)

    def restrict(self, item_count: int) -> "History":
        """Keep the ratings of the items that a model of this size knows."""
        known = self.items < item_count
        return self if known.all() else self.select(known)

    @cached_property
    def ages(self) -> Array:
        """How many ratings are newer than each; infinite if it is undated."""
        undated = np.isnan(self.times)
        newer = np.sort(-self.times).searchsorted(-self.times)  # NaN sorts last
        return np.where(undated, np.inf, newer)


def to_strengths(levels: Array) -> Array:
    """A rating as a node's value: 0.4 to 1 along the scale, 1 for a purchase. Unrated is 0."""
    return LOWEST_STRENGTH + (1 - LOWEST_STRENGTH) * np.fmin(levels, 1)


def to_evidence(levels: Array) -> Array:
    """A rating as an observation for ranking: -0.5 to 0 for a dislike, otherwise 0.7 to 1."""
    return np.interp(np.fmin(levels, 1), EVIDENCE_LEVELS, EVIDENCE_VALUES)


def is_liked(levels: Array) -> Array:
    return ~(levels < LIKED)  # a purchase is liked too


def is_disliked(levels: Array) -> Array:
    return levels < DISLIKED


def to_votes(levels: Array) -> Array:
    """1 for a like or a purchase, -1 for a dislike, and 0.1 for anything between."""
    return np.where(is_liked(levels), 1, np.where(is_disliked(levels), -1, 0.1))
