"""How good lists are, given the held-out items that each person liked."""

from collections.abc import Sequence

import numpy as np

from recommender.engine.arrays import Array

LIST_LENGTH = 10


def find_hits(lists: Sequence[Array], liked: Sequence[Array], length: int) -> Array:
    """Return (people, length) booleans: whether each place holds a liked item."""
    hits = np.zeros((len(lists), length), bool)
    for row, items, wanted in zip(hits, lists, liked, strict=True):
        row[: len(items)] = (items[:, None] == wanted).any(axis=1)
    return hits


def list_gains(length: int) -> Array:
    """Return what a hit is worth at each place of a list."""
    return 1 / np.log2(np.arange(length) + 2)


def score_ndcg(lists: Sequence[Array], liked: Sequence[Array], length: int) -> Array:
    """Return each person's NDCG. Everyone must have a liked item."""
    return score_hits(find_hits(lists, liked, length), np.array([len(items) for items in liked]))


def score_hits(hits: Array, liked_counts: Array) -> Array:
    """Return each person's NDCG, from `find_hits` and how many items they liked in all."""
    gains = list_gains(hits.shape[1])
    return hits @ gains / gains.cumsum()[liked_counts.clip(max=len(gains)) - 1]


def is_ahead(scores: Array, others: Array, standard_errors: float) -> bool:
    """Whether one model beats another by this many standard errors, on the same people."""
    lead = scores - others
    return bool(lead.mean() > standard_errors * lead.std() / len(lead) ** 0.5)
