"""From one person's scores to their list."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recommender.engine.arrays import Array, top_k


class Ranking(NamedTuple):
    items: Array  # indexes, the best first
    scores: Array  # 1 for the best of all, and falling towards 0
    sources: Sequence[str]  # the main reason for each; see `sources.py`

    def skip(self, places: int) -> "Ranking":
        return Ranking(self.items[places:], self.scores[places:], self.sources[places:])


def pick_best(scores: Array, eligible: Array, count: int) -> Array:
    """Return up to `count` eligible items, the highest score first. Ties go to the lower index."""
    candidates = np.flatnonzero(eligible)
    return candidates[top_k(scores[candidates], count)]


def order_items(scores: Array, eligible: Array, count: int) -> tuple[Array, Array]:
    """Return (people, places) items, the best first and padded with 0, and each list's length."""
    lists = [pick_best(row, allowed, count) for row, allowed in zip(scores, eligible, strict=True)]
    lengths = np.array(list(map(len, lists)))
    items = np.zeros((len(lists), lengths.max()), int)
    items[np.arange(items.shape[1]) < lengths[:, None]] = np.concatenate(lists)
    return items, lengths
