"""Decide which items share a network."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.clustering import cluster
from recommender.engine.data.embeddings import learn_audiences
from recommender.engine.data.mapping import OWN_NETWORKS
from recommender.engine.data.matrix import RatingMatrix

MAX_MEMBERS = 2000  # bounds the time and memory of learning one network
MAX_DISCOVERED = 20
MIN_NEW_MEMBERS = 20  # past the largest categories, one needs this many that no larger one has


@dataclass(frozen=True)
class Group:
    category: int | None  # a position in the list of categories; None for a discovered cluster
    members: Array  # most rated first


def group_items(
    matrix: RatingMatrix, categories: Sequence[Array], max_members: int = MAX_MEMBERS
) -> list[Group]:
    """Return a group for each category, split if too large, and clusters of the other items.

    An item with too few raters is in no group: all that could be learned of it is their histories.
    Among thousands of tags most add no item to the larger ones, and those get no group.
    """
    embed = cache(lambda: learn_audiences(matrix))
    rated = matrix.has_enough_raters
    members = [np.sort(items[rated[items]]) for items in categories]
    loose, chosen, groups = rated.copy(), [], []
    for place, category in enumerate(np.argsort([-len(items) for items in members], stable=True)):
        if place < OWN_NETWORKS or loose[members[category]].sum() >= MIN_NEW_MEMBERS:
            loose[members[category]] = False
            chosen.append(int(category))
    for category in sorted(chosen):
        parts = _split(members[category], 1, max_members, embed)
        groups += [Group(category, matrix.by_popularity(part)) for part in parts]
    clusters = min(int(math.sqrt(loose.sum() / 15)), MAX_DISCOVERED)
    parts = _split(np.flatnonzero(loose), clusters, max_members, embed)
    return groups + [Group(None, matrix.by_popularity(part)) for part in parts]


def _split(items: Array, clusters: int, limit: int, embed: Callable[[], Array]) -> list[Array]:
    """Cluster items into this many parts, and further until none has more than `limit`."""
    clusters = max(clusters, math.ceil(len(items) / limit))
    if clusters <= 1:
        return [items] if len(items) else []
    labels = cluster(embed()[items], clusters, 30).argmin(axis=1)
    parts = [items[labels == label] for label in np.unique(labels)]
    if len(parts) == 1:  # the items cannot be told apart
        return np.array_split(items, math.ceil(len(items) / limit))
    return [piece for part in parts for piece in _split(part, 1, limit, embed)]
