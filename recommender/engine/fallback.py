"""What fills a list when the networks have nothing more to offer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.history import DISLIKED, History, is_liked
from recommender.engine.privacy import MIN_PEOPLE


@dataclass(frozen=True)
class Memberships:
    """Today's categories, as parallel arrays with one entry for each item in each category."""

    items: Array
    categories: Array  # numbered from 0

    @classmethod
    def build(cls, categories: Sequence[Array]) -> "Memberships":
        numbers = np.repeat(np.arange(len(categories)), [len(items) for items in categories])
        return cls(np.concatenate([np.empty(0, int), *categories]), numbers)

    def affinity(self, history: History, item_count: int) -> Array:
        """For each item, between -1 and 1: what the person makes of its categories."""
        verdicts = np.zeros(item_count)
        if not len(history):
            return verdicts
        verdicts[history.items] = to_verdicts(history.levels)
        by_category = np.bincount(self.categories, verdicts[self.items])
        by_category = by_category / max(np.abs(by_category).max(initial=0), 1)
        totals = np.bincount(self.items, by_category[self.categories], item_count)
        return totals / np.bincount(self.items, minlength=item_count).clip(1)


def to_verdicts(levels: Array) -> Array:
    """1 for a like or a purchase, -1 for a dislike, and a little for anything between."""
    return np.where(is_liked(levels), 1, np.where(levels < DISLIKED, -1, 0.1))


def score_popularity(items: Array, levels: Array, people: Array | int, item_count: int) -> Array:
    """Likes less dislikes, between -1 and 1. It is 0 for an item that too few have rated."""
    people = np.broadcast_to(people, len(items))
    net = np.bincount(items, to_verdicts(levels) * people, item_count)
    net = net * (np.bincount(items, people, item_count) >= MIN_PEOPLE)
    return (net / max(net.max(initial=0), 1)).clip(-1).astype(np.float32)


def score_fallback(popularity: Array, affinity: Array) -> Array:
    """Between 0 and 1. A favourite category outweighs popularity, so new items can be reached."""
    base = 0.02 + 0.98 * np.sqrt(popularity.clip(0)) + 0.01 * popularity.clip(max=0)
    return base * np.exp(5 * (affinity - affinity.max(initial=0)))
