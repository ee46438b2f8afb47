"""The sums of products from which a network is learned."""

import numba
import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.history import UNDATED
from recommender.engine.matrix import RatingMatrix

FAR_WEIGHT = 0.2  # of a pair that is far apart in a history, or undated
REACH = 6.0  # places apart at which the rest of a pair's weight has faded to 1/e


def choose_context(matrix: RatingMatrix, members: Array, size: int) -> Array:
    """The outside items with the highest sum of cosine similarities to the members."""
    lengths = np.sqrt(matrix.counts, dtype=np.float32).clip(1)
    probe = np.zeros(matrix.item_count, np.float32)
    probe[members] = 1 / lengths[members]
    association = (matrix.strengths @ probe) @ matrix.strengths / lengths
    association[members] = 0
    best = np.argsort(-association, kind="stable")[:size]
    return best[association[best] > 0]


def sum_products(matrix: RatingMatrix, nodes: Array) -> Array:
    """G[i, j] = Σ_users w · x_i · x_j, with w = 0.2 + 0.8·exp(−places apart / 6)."""
    positions = np.full(matrix.item_count, -1, np.int32)
    positions[nodes] = np.arange(len(nodes))
    apart = np.arange(np.diff(matrix.starts).max(initial=0))
    weights = (FAR_WEIGHT + (1 - FAR_WEIGHT) * np.exp(-apart / REACH)).astype(np.float32)
    products = np.zeros((len(nodes), len(nodes)), np.float32)
    values = matrix.strengths.data
    _accumulate(matrix.starts, matrix.items, values, matrix.places, positions, weights, products)
    return products + products.T


@numba.njit(cache=True, nogil=True, fastmath=True)
def _accumulate(
    starts: Array,
    items: Array,
    values: Array,
    places: Array,
    positions: Array,
    weights: Array,
    products: Array,
) -> None:
    """Add each pair once, at [earlier, later], and half of each square."""
    node = np.empty(len(weights), np.uint32)
    value = np.empty(len(weights), np.float32)
    place = np.empty(len(weights), np.int32)
    for user in range(len(starts) - 1):
        size = 0
        for row in range(starts[user], starts[user + 1]):
            if positions[items[row]] >= 0:
                node[size] = positions[items[row]]
                value[size] = values[row]
                place[size] = places[row]
                size += 1
        for a in range(size):
            sums = products[node[a]]
            dated = place[a] != UNDATED
            sums[node[a]] += value[a] * value[a] * (0.5 if dated else FAR_WEIGHT / 2)
            for b in range(a + 1, size):
                weight = weights[place[a] - place[b]] if dated else np.float32(FAR_WEIGHT)
                sums[node[b]] += weight * value[a] * value[b]
