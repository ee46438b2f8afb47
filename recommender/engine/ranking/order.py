"""From one person's scores to their list."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recommender.engine.arrays import Array, top_k


class Ranking(NamedTuple):
    items: Array  # indexes, the best first
    scores: Array
    sources: Sequence[str]  # "network", and then those of the fallback: "category" or "popular"

    def skip(self, places: int) -> "Ranking":
        return Ranking(self.items[places:], self.scores[places:], self.sources[places:])


def pick_best(scores: Array, eligible: Array, count: int) -> Array:
    """Return up to `count` eligible items, the highest score first. Ties go to the lower index."""
    candidates = np.flatnonzero(eligible)
    return candidates[top_k(scores[candidates], count)]


def order_items(scores: Array, eligible: Array, count: int) -> Ranking:
    """Rank the eligible items that have a positive score."""
    items = pick_best(scores, eligible[: len(scores)] & (scores > 0), count)
    return Ranking(items, scores[items], ["network"] * len(items))
