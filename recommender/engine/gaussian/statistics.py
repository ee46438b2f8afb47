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
MAX_OUTSIDERS = 10_000  # users with no rating in a group who are read for its context's sake
TILE = 32


def choose_context(matrix: RatingMatrix, members: Array, size: int) -> Array:
    """The outside items with the highest sum of cosine similarities to the members."""
    lengths = np.sqrt(matrix.counts, dtype=np.float32).clip(1)
    overlaps = matrix.by_item[members].T @ (1 / lengths[members])
    users = np.flatnonzero(overlaps)
    association = overlaps[users] @ matrix.strengths[users] / lengths
    association[members] = 0
    best = best_first(association, size)
    return best[association[best] > 0]


def weigh_users(matrix: RatingMatrix, members: Array) -> Array:
    """Everyone who rated a member counts once. On a large site, a sample stands for the rest."""
    weights = np.zeros(matrix.user_count, np.float32)
    weights[matrix.by_item[members].indices] = 1
    outsiders = np.flatnonzero(weights == 0)
    stride = len(outsiders) // MAX_OUTSIDERS + 1
    weights[outsiders[::stride]] = stride
    return weights


def sum_products(matrix: RatingMatrix, nodes: Array, weights: Array) -> tuple[Array, Array | None]:
    """Return G and, if there are dates, N; both are (nodes, nodes).

        G[i, j] = Σ_users weight · (far + near) · x_i · x_j
        N[i, j] = Σ_users weight · near · x_i · x_j · (+1 if j came after i, −1 if before)

    where far = 0.2 · (history's length / their mean)^−0.45 and near = 0.8 · exp(−places apart / 6).
    """
    positions = np.full(matrix.item_count, -1, np.int16)
    positions[nodes] = np.arange(len(nodes))
    users = np.flatnonzero(weights)
    lengths = matrix.starts[users + 1] - matrix.starts[users]
    far = FAR_WEIGHT * (lengths * matrix.user_count / len(matrix)) ** -LENGTH_DAMPING
    near = (NEAR_WEIGHT * np.exp(-np.arange(HORIZON) / REACH)).astype(np.float32)
    products = np.zeros((len(nodes), len(nodes)), np.float32)
    follows = np.zeros(products.shape if matrix.has_dates else (0, 0), np.float32)
    rows = (matrix.starts, matrix.items, matrix.strengths.data, matrix.places)
    _accumulate(*rows, users, weights, positions, far.astype(np.float32), near, products, follows)
    _mirror(products, follows)
    return products, follows if matrix.has_dates else None


@numba.njit(cache=True, nogil=True, fastmath=True)
def _accumulate(
    starts: Array,
    items: Array,
    values: Array,
    places: Array,
    users: Array,
    weights: Array,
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
    for number, user in enumerate(users):
        size = 0
        for row in range(starts[user], starts[user + 1]):  # no branch: it would be unpredictable
            position = positions[np.uint32(items[row])]
            node[size], value[size], place[size] = position, values[row], places[row]
            size += position >= 0
        for a in range(size):
            sums, weighted = products[node[a]], weights[user] * value[a]
            distant = far[number] * weighted
            sums[node[a]] += distant * value[a] / 2
            for b in range(np.uint32(a + 1), np.uint32(size)):
                sums[node[b]] += distant * value[b]
            if place[a] == UNDATED:
                continue
            sums[node[a]] += near[0] * weighted * value[a] / 2
            for b in range(a + 1, size):
                apart = place[a] - place[b]
                if apart >= len(near):
                    break
                if apart:
                    follows[node[a], node[b]] += near[apart] * weighted * value[b]
                else:
                    sums[node[b]] += near[0] * weighted * value[b]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _mirror(products: Array, follows: Array) -> None:
    """With F for follows, make G + Gᵀ + F + Fᵀ and F − Fᵀ in place, in tiles that fit the cache."""
    size = len(products)
    for top in range(0, size, TILE):
        for left in range(0, top + 1, TILE):
            for i in range(np.uint32(top), np.uint32(min(top + TILE, size))):
                for j in range(np.uint32(left), np.uint32(min(left + TILE, i + 1))):
                    total = products[i, j] + products[j, i]
                    if len(follows):
                        forth, back = follows[i, j], follows[j, i]
                        follows[i, j], follows[j, i] = forth - back, back - forth
                        total += forth + back
                    products[i, j] = products[j, i] = total
