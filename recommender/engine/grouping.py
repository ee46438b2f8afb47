"""Decide which items share a network."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

from recommender.engine.arrays import Array
from recommender.engine.data.embeddings import learn_audiences
from recommender.engine.data.matrix import RatingMatrix

MAX_MEMBERS = 2000  # bounds the time and memory of learning one network
MAX_DISCOVERED = 20


@dataclass(frozen=True)
class Group:
    category: int | None  # a position in the list of categories; None for a discovered cluster
    members: Array  # most rated first


def group_items(
    matrix: RatingMatrix, categories: Sequence[Array], max_members: int = MAX_MEMBERS
) -> list[Group]:
    """Return a group for each category, split if too large, and clusters of the other items.

    An item with too few raters is in no group: all that could be learned of it is their histories.
    """
    embed = cache(lambda: learn_audiences(matrix))
    rated = matrix.has_enough_raters
    loose = rated.copy()
    groups = []
    for category, items in enumerate(categories):
        loose[items] = False
        parts = _split(np.sort(items[rated[items]]), 1, max_members, embed)
        groups += [Group(category, matrix.by_popularity(part)) for part in parts]
    clusters = min(int(math.sqrt(loose.sum() / 15)), MAX_DISCOVERED)
    parts = _split(np.flatnonzero(loose), clusters, max_members, embed)
    return groups + [Group(None, matrix.by_popularity(part)) for part in parts]


def _split(items: Array, clusters: int, limit: int, embed: Callable[[], Array]) -> list[Array]:
    """Cluster items into this many parts, and further until none has more than `limit`."""
    clusters = max(clusters, math.ceil(len(items) / limit))
    if clusters <= 1:
        return [items] if len(items) else []
    labels = _cluster(embed()[items], clusters)
    parts = [items[labels == label] for label in np.unique(labels)]
    if len(parts) == 1:  # the items cannot be told apart
        return np.array_split(items, math.ceil(len(items) / limit))
    return [piece for part in parts for piece in _split(part, 1, limit, embed)]


def _cluster(points: Array, clusters: int) -> Array:
    from sklearn.cluster import KMeans  # slow to import, and often not needed

    # One thread keeps sums in one order, so that the same data gives the same clusters.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        return KMeans(clusters, n_init=1, max_iter=30, random_state=0).fit_predict(points)
