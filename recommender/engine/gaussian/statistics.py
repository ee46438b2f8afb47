"""The sums of products from which a network is learned."""

import numba
import numpy as np

from recommender.engine.arrays import Array, best_first
from recommender.engine.matrix import UNDATED, RatingMatrix

FAR_WEIGHT = 0.2  # of a pair that is far apart in a history of average length, or undated
NEAR_WEIGHT = 0.8  # added for a pair at the same place
REACH = 6.0  # places apart at which that addition has faded to 1/e
HORIZON = 48  # and at which it is left out
LENGTH_DAMPING = 0.45  # a long history has many pairs, so each says less


def choose_context(matrix: RatingMatrix, members: Array, size: int) -> Array:
    """The outside items with the highest sum of cosine similarities to the members."""
    lengths = np.sqrt(matrix.counts, dtype=np.float32).clip(1)
    probe = np.zeros(matrix.item_count, np.float32)
    probe[members] = 1 / lengths[members]
    association = (matrix.strengths @ probe) @ matrix.strengths / lengths
    association[members] = 0
    best = best_first(association, size)
    return best[association[best] > 0]


def sum_products(matrix: RatingMatrix, nodes: Array) -> tuple[Array, Array | None]:
    """Return G and, if there are dates, N; both are (nodes, nodes).

        G[i, j] = Σ_users (far + near) · x_i · x_j
        N[i, j] = Σ_users near · x_i · x_j · (+1 if j came after i, −1 if before)

    where far = 0.2 · (history's length / their mean)^−0.45 and near = 0.8 · exp(−places apart / 6).
    """
    positions = np.full(matrix.item_count, -1, np.int32)
    positions[nodes] = np.arange(len(nodes))
    lengths = np.diff(matrix.starts)
    far = (FAR_WEIGHT * (lengths / lengths.mean()) ** -LENGTH_DAMPING).astype(np.float32)
    near = (NEAR_WEIGHT * np.exp(-np.arange(HORIZON) / REACH)).astype(np.float32)
    products = np.zeros((len(nodes), len(nodes)), np.float32)
    follows = np.zeros(products.shape if matrix.has_dates else (0, 0), np.float32)
    rows = (matrix.starts, matrix.items, matrix.strengths.data, matrix.places)
    _accumulate(*rows, positions, far, near, products, follows)
    if not matrix.has_dates:
        return products + products.T, None
    products += follows
    return products + products.T, follows - follows.T


@numba.njit(cache=True, nogil=True, fastmath=True)
def _accumulate(
    starts: Array,
    items: Array,
    values: Array,
    places: Array,
    positions: Array,
    far: Array,
    near: Array,
    products: Array,
    follows: Array,
) -> None:
    """Add each pair once, at [earlier, later], and half of each square."""
    node = np.empty(len(products) + 1, np.uint32)
    value = np.empty(len(products) + 1, np.float32)
    place = np.empty(len(products) + 1, np.int32)
    for user in range(len(starts) - 1):
        size = 0
        for row in range(starts[user], starts[user + 1]):  # no branch: it would be unpredictable
            position = positions[np.uint32(items[row])]
            node[size], value[size], place[size] = position, values[row], places[row]
            size += position >= 0
        for a in range(size):
            sums, weight = products[node[a]], far[user] * value[a]
            sums[node[a]] += weight * value[a] / 2
            for b in range(np.uint32(a + 1), np.uint32(size)):
                sums[node[b]] += weight * value[b]
            if place[a] == UNDATED:
                continue
            sums[node[a]] += near[0] * value[a] * value[a] / 2
            for b in range(a + 1, size):
                apart = place[a] - place[b]
                if apart >= len(near):
                    break
                target = follows if apart else products
                target[node[a], node[b]] += near[apart] * value[a] * value[b]
