"""The sums of products from which a network is learned."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise, starmap
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from recommender.engine import THREADS
from recommender.engine.arrays import Array
from recommender.engine.compiling import kernel
from recommender.engine.leaders import best_first
from recommender.engine.matrix import UNDATED, RatingMatrix
from recommender.engine.privacy import MIN_PEOPLE

FAR_WEIGHT = 0.2  # of a pair that is far apart in a history of average length, or undated
NEAR_WEIGHT = 0.8  # added for a pair at the same place
REACH = 6.0  # places apart at which that addition has faded to 1/e
HORIZON = 48  # and at which it is left out
LENGTH_DAMPING = 0.45  # a long history has many pairs, so each says less
NEARNESS = (NEAR_WEIGHT * np.exp(-np.arange(HORIZON) / REACH)).astype(np.float32)
CORE_ITEMS = 2000
TILE = 32


def choose_context(matrix: RatingMatrix, members: Array, size: int) -> Array:
    """The outside items with the highest sum of cosine similarities to the members."""
    lengths = np.sqrt(matrix.counts, dtype=np.float32).clip(1)
    overlaps = matrix.by_item[members].T @ (1 / lengths[members])
    users = np.flatnonzero(overlaps)
    association = overlaps[users] @ matrix.strengths[users] / lengths
    association[members] = association[~matrix.is_common] = 0
    best = best_first(association, size)
    return best[association[best] > 0]


def sum_products(matrix: RatingMatrix, nodes: Array) -> tuple[Array, Array | None]:
    """Return G and, if there are dates, N; both are (nodes, nodes), the most rated first.

        G[i, j] = Σ_users (far + near) · x_i · x_j
        N[i, j] = Σ_users near · x_i · x_j · (+1 if j came after i, −1 if before)

    where far = 0.2 · (history's length / their mean)^−0.45 and near = 0.8 · exp(−places apart / 6).
    Both are 0 for a pair that fewer than MIN_PEOPLE rated.
    """
    core = _find_core(matrix)
    ranks = core.ranks[nodes]
    ranks = ranks[ranks >= 0]  # those of the first nodes, since both are in one order
    sums = _allocate(matrix, nodes)
    _fill_rows(matrix, nodes, sums, slice(len(ranks), len(nodes)))
    _complete(sums, core.sums, ranks)
    return sums[0], sums[1] if matrix.has_dates else None


class _Core(NamedTuple):
    """The most rated items are context to every network and make most pairs, so are summed once."""

    ranks: Array  # of each item among them, or -1
    sums: Array


_cores: WeakKeyDictionary[RatingMatrix, _Core] = WeakKeyDictionary()
_summing_core = threading.Lock()


def _find_core(matrix: RatingMatrix) -> _Core:
    """The first network to ask has it summed; it is then kept for as long as the matrix is."""
    with _summing_core:
        if matrix not in _cores:
            items = matrix.by_popularity(np.arange(matrix.item_count))[:CORE_ITEMS]
            sums = _allocate(matrix, items)
            # Each thread takes the rows that hold an equal share of the ratings.
            totals = matrix.counts[items].cumsum()
            ends = totals.searchsorted(np.linspace(0, totals[-1], THREADS + 1)[1:], "right")
            with ThreadPoolExecutor(THREADS) as pool:
                shares = starmap(slice, pairwise([0, *ends]))
                list(pool.map(partial(_fill_rows, matrix, items, sums), shares))
            _cores[matrix] = _Core(_number(matrix, items), sums)
        return _cores[matrix]


def _allocate(matrix: RatingMatrix, nodes: Array) -> Array:
    return np.zeros((2 if matrix.has_dates else 1, len(nodes), len(nodes)), np.float32)


def _number(matrix: RatingMatrix, nodes: Array) -> Array:
    positions = np.full(matrix.item_count, -1, np.int16)
    positions[nodes] = np.arange(len(nodes))
    return positions


def _fill_rows(matrix: RatingMatrix, nodes: Array, sums: Array, rows: slice) -> None:
    involved = np.zeros(matrix.user_count, bool)
    involved[matrix.by_item[nodes[rows]].indices] = True
    users = np.flatnonzero(involved)
    lengths = matrix.starts[users + 1] - matrix.starts[users]
    far = FAR_WEIGHT * (lengths * matrix.user_count / len(matrix)) ** -LENGTH_DAMPING
    ratings = (matrix.starts, matrix.items, matrix.strengths.data, matrix.places)
    weights = (far.astype(np.float32), NEARNESS)
    people = np.zeros((rows.stop - rows.start, len(nodes)), np.int32)
    _accumulate(*ratings, users, *weights, _number(matrix, nodes), rows.start, sums, people)
    sums[:, rows] *= people >= MIN_PEOPLE


@kernel(fastmath=True)
def _accumulate(
    starts: Array,
    items: Array,
    values: Array,
    places: Array,
    users: Array,
    far: Array,
    nearness: Array,
    positions: Array,
    first_row: int,
    sums: Array,
    people: Array,
) -> None:
    node = np.empty(sums.shape[1] + 1, np.uint32)
    value = np.empty(len(node), np.float32)
    place = np.empty(len(node), np.int32)
    for number, user in enumerate(users):
        size = 0
        for row in range(starts[user], starts[user + 1]):  # no branch: it would be unpredictable
            position = positions[np.uint32(items[row])]
            node[size], value[size], place[size] = position, values[row], places[row]
            size += position >= 0
        oldest = newest = 0  # the dated ratings within the horizon of this one
        for a in range(size):
            if not first_row <= node[a] < first_row + len(people):
                continue
            products, follows = sums[0, node[a]], sums[-1, node[a]]
            distant, raters = far[number] * value[a], people[node[a] - first_row]
            for b in range(np.uint32(size)):
                products[node[b]] += distant * value[b]
                raters[node[b]] += 1
            if place[a] == UNDATED:
                continue
            while place[oldest] == UNDATED or place[oldest] - place[a] >= len(nearness):
                oldest += 1
            while newest < size and (newest <= a or place[a] - place[newest] < len(nearness)):
                newest += 1
            for b in range(np.uint32(oldest), np.uint32(newest)):
                apart = place[a] - place[b]
                near = nearness[np.uint32(abs(apart))] * value[a] * value[b]
                products[node[b]] += near
                follows[node[b]] += near * np.float32((apart > 0) - (apart < 0))


@kernel()
def _complete(sums: Array, core_sums: Array, ranks: Array) -> None:
    """Fill the core's rows. G is symmetric and N antisymmetric; tiles keep to the cache."""
    size = sums.shape[1]
    for layer in range(len(sums)):
        table, sign = sums[layer], np.float32(1 - 2 * layer)
        for i in range(len(ranks)):
            known = core_sums[layer, ranks[i]]
            for j in range(len(ranks)):
                table[i, j] = known[np.uint32(ranks[j])]
        for left in range(len(ranks), size, TILE):
            for i in range(len(ranks)):
                for j in range(np.uint32(left), np.uint32(min(left + TILE, size))):
                    table[i, j] = sign * table[j, i]
