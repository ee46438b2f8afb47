"""One person's ratings and events as arrays, and what a rating's level means."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from recommender.engine.arrays import Array

LIKED = 0.75 - 1e-6  # the top quarter of the scale: four stars of five
DISLIKED = 0.4 - 1e-6  # below this, such as two stars of five, a rating counts against
LOWEST_STRENGTH = 0.4


class Kind(IntEnum):
    """What a person did with an item, from the most telling to the least."""

    RATING = 0
    PURCHASE = 1
    CART = 2
    SAVE = 3
    VIEW = 4


KIND_WEIGHTS = np.array([1, 1, 0.7, 0.7, 0.3], np.float32)  # as a share of a purchase


class Events(NamedTuple):
    """Purchases, carts, saves and views. An item may recur."""

    items: Array = np.empty(0, int)
    times: Array = np.empty(0)
    kinds: Array = np.empty(0, np.int8)

    def select(self, chosen: Array) -> Events:
        return Events(self.items[chosen], self.times[chosen], self.kinds[chosen])


@dataclass(frozen=True, eq=False)
class History:
    """The items that a person has had, by rating or buying them, and the events that led there."""

    items: Array  # item indexes, each at most once
    levels: Array  # 0 at the bottom of the scale and 1 at its top; NaN for a purchase
    times: Array  # Unix time; NaN if undated
    dismissed: Array = field(default_factory=lambda: np.empty(0, int))  # never to be offered
    events: Events = field(default_factory=Events)  # the oldest first
    older: Array = field(default_factory=lambda: np.empty(0, int))  # had too long ago to count

    @classmethod
    def from_rows(cls, items: Array, levels: Array, times: Array, kinds: Array) -> Self:
        """From a person's ratings and events together, the oldest first."""
        is_event = kinds != Kind.RATING
        if not is_event.any():
            return cls(items, levels, times)
        had = pick_most_telling(items, kinds)
        had = had[is_had(kinds[had])]
        events = Events(items, times, kinds).select(is_event)
        return cls(items[had], levels[had], times[had], events=events)

    def __len__(self) -> int:
        return len(self.items)

    @property
    def all_items(self) -> Array:
        return np.concatenate([self.items, self.older])

    def select(self, chosen: Array | slice) -> History:
        """Keep some of the ratings."""
        items, levels, times = self.items[chosen], self.levels[chosen], self.times[chosen]
        return replace(self, items=items, levels=levels, times=times)

    def omit(self, item: int) -> History:
        """Leave out all that the person did with one item."""
        events = self.events.select(self.events.items != item)
        return replace(self.select(self.items != item), events=events)

    def restrict(self, item_count: int) -> History:
        """Keep the ratings of the items that a model of this size knows."""
        known = self.items < item_count
        return self if known.all() else self.select(known)


def pick_most_telling(keys: Array, kinds: Array) -> Array:
    """Return, in order, the positions of one row for each key: the last of its lowest kind."""
    order = np.lexsort((-kinds, keys))
    return np.sort(order[np.diff(keys[order], append=-1) != 0])


def is_had(kinds: Array) -> Array:
    """A rating or a purchase means that a person has had an item. The rest only show interest."""
    return kinds <= Kind.PURCHASE


def to_strengths(levels: Array) -> Array:
    """A rating as a node's value: 0.4 to 1 along the scale, 1 for a purchase. Unrated is 0."""
    return LOWEST_STRENGTH + (1 - LOWEST_STRENGTH) * np.fmin(levels, 1)


def is_liked(levels: Array) -> Array:
    return ~(levels < LIKED)  # a purchase is liked too


def is_disliked(levels: Array) -> Array:
    return levels < DISLIKED


def to_votes(levels: Array) -> Array:
    """1 for a like or a purchase, -1 for a dislike, and 0.1 for anything between."""
    return np.where(is_liked(levels), 1, np.where(is_disliked(levels), -1, 0.1))


def date_by_order(orders: Array, times: Array) -> Array:
    """Give the lines of each order the time of its first. Order 0 stands for none."""
    _, which = np.unique(orders, return_inverse=True)
    firsts = np.full(len(orders), np.nan)
    np.fmin.at(firsts, which, times)
    return np.where(orders == 0, times, firsts[which])
