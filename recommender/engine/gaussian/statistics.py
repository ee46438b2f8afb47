"""The sums of products from which a network is learned."""

from typing import NamedTuple

import numpy as np

from recommender.engine.arrays import Array, map_in_threads, slice_up, top_k
from recommender.engine.data.matrix import UNDATED, RatingMatrix
from recommender.engine.data.privacy import MIN_PEOPLE
from recommender.engine.kernels import kernel

FAR_WEIGHT = 0.2  # of a pair that is far apart in a history of average length, or undated
NEAR_WEIGHT = 0.8  # added for a pair at the same place
REACH = 6.0  # places apart at which that addition has faded to 1/e
HORIZON = 48  # and at which it is left out
LENGTH_DAMPING = 0.45  # a long history has many pairs, so each says less
NEARNESS = (NEAR_WEIGHT * np.exp(-np.arange(HORIZON) / REACH)).astype(np.float32)
CORE_ITEMS = 2000
ROWS_A_TASK = 250
HALF_LIFE = 0.15  # of the part of a row's weight that fades, as a share of the site's rows


def choose_context(matrix: RatingMatrix, members: Array, size: int) -> Array:
    """Return the outside items with the highest sum of cosine similarities to the members."""
    lengths = np.sqrt(matrix.counts, dtype=np.float32).clip(1)
    overlaps = matrix.by_item[members].T @ (1 / lengths[members])
    association = matrix.by_item @ overlaps / lengths
    association[members] = association[~matrix.has_enough_raters] = 0
    best = top_k(association, size)
    return best[association[best] > 0]


class _Ratings(NamedTuple):
    """The matrix in the three orders that the sums read it in. Unsigned indexes are faster."""

    # User u's rows are starts[u]:starts[u + 1], the oldest first.
    starts: Array
    users: Array
    items: Array
    values: Array
    places: Array
    # The same spans, with the most rated item first.
    ranked_items: Array
    ranked_values: Array
    # Item i's rows are item_rows[item_starts[i]:item_starts[i + 1]].
    item_starts: Array
    item_rows: Array


class PairStatistics:
    """Sums over pairs of ratings. The most rated items, the core, make up most such pairs.

    They are also nodes of most networks, so their sums are computed once and copied into each.
    """

    def __init__(self, matrix: RatingMatrix, fading: float = 0) -> None:
        self.matrix, self.fading, values = matrix, fading, matrix.strengths.data
        if fading:
            weights = 1 - fading + fading * 0.5 ** (matrix.count_newer() / len(matrix) / HALF_LIFE)
            values = values * weights / np.sqrt(np.mean(weights**2))
        ranked = matrix.by_popularity(np.arange(matrix.item_count))
        self._ratings = _arrange(matrix, values.astype(np.float32, copy=False), ranked)
        lengths = np.diff(matrix.starts) * matrix.user_count / len(matrix)
        self._far = (FAR_WEIGHT * lengths**-LENGTH_DAMPING).astype(np.float32)
        core = ranked[:CORE_ITEMS]
        self._core_positions, self._core_sums = self._locate(core), self._allocate(core)
        tasks = slice_up(len(core), ROWS_A_TASK)
        list(map_in_threads(lambda rows: self._fill(core, self._core_sums, rows), tasks))

    def sum_products(self, nodes: Array) -> tuple[Array, Array | None]:
        """Return G and, if there are dates, N, for nodes that are sorted by popularity.

            G[i, j] = Σ_users (far + near) · x_i · x_j
            N[i, j] = Σ_users near · x_i · x_j · (+1 if j came after i, −1 if before)

        Here far = 0.2 · (length of the history / mean length)^−0.45, and near = 0.8 · exp(−places
        apart / 6). Both sums are 0 for a pair that fewer than MIN_PEOPLE rated.
        """
        positions = self._core_positions[nodes]
        positions = positions[positions < self._core_sums.shape[1]]
        sums = self._allocate(nodes)
        _copy_block(self._core_sums, positions, sums)
        self._fill(nodes, sums, slice(len(positions), len(nodes)))
        return sums[0], sums[1] if self.matrix.has_dates else None

    def _allocate(self, nodes: Array) -> Array:
        return np.zeros((2 if self.matrix.has_dates else 1, len(nodes), len(nodes)), np.float32)

    def _locate(self, nodes: Array) -> Array:
        """Return each item's position among the nodes, or one past the last."""
        positions = np.full(self.matrix.item_count, len(nodes), np.uint16)
        positions[nodes] = np.arange(len(nodes))
        return positions

    def _fill(self, nodes: Array, sums: Array, rows: slice) -> None:
        chosen = nodes[rows].astype(np.uint32)
        _sum_pairs(self._ratings, self._far, NEARNESS, chosen, self._locate(nodes), sums)


def _arrange(matrix: RatingMatrix, values: Array, ranked: Array) -> _Ratings:
    """Transposing a sparse matrix sorts its entries, in linear time."""
    by_item = matrix.to_sparse(np.arange(len(matrix), dtype=np.uint32)).T.tocsr()
    by_rank = by_item[ranked].T.tocsr().data
    users, items = matrix.users.view(np.uint32), matrix.items.view(np.uint32)
    return _Ratings(
        matrix.starts,
        users,
        items,
        values,
        matrix.places,
        items[by_rank],
        values[by_rank],
        by_item.indptr.astype(np.int64),
        by_item.data,
    )


@kernel()
def _copy_block(known: Array, positions: Array, sums: Array) -> None:
    """Copy these rows and columns of each layer into the top left corner of `sums`."""
    for layer in range(len(sums)):
        for row, position in enumerate(positions):
            source, target = known[layer, position], sums[layer, row]
            for column in range(len(positions)):
                target[column] = source[positions[column]]


@kernel(fastmath=True)
def _sum_pairs(
    ratings: _Ratings, far: Array, nearness: Array, items: Array, positions: Array, sums: Array
) -> None:
    """Fill in the sums of each of these items with itself and with every node before it."""
    size, is_dated = sums.shape[1] + 1, len(sums) == 2  # other items fall in a spare last place
    products, follows = np.empty(size, np.float32), np.empty(size, np.float32)
    people = np.empty(size, np.int32)
    for item in items:
        products[:], follows[:], people[:] = 0, 0, 0
        for row in ratings.item_rows[ratings.item_starts[item] : ratings.item_starts[item + 1]]:
            user, value, place = ratings.users[row], ratings.values[row], ratings.places[row]
            start, end = np.uint64(ratings.starts[user]), np.uint64(ratings.starts[user + 1])
            distant = far[user] * value
            for other in range(start, end):
                node = positions[ratings.ranked_items[other]]
                products[node] += distant * ratings.ranked_values[other]
                people[node] += 1
                if ratings.ranked_items[other] == item:
                    break
            if place == UNDATED:
                continue
            oldest = np.int64(row)
            while oldest > start and 0 <= ratings.places[oldest - 1] - place < len(nearness):
                oldest -= 1
            for other in range(np.uint64(oldest), end):
                apart = place - ratings.places[other]
                if apart >= len(nearness):
                    break
                near = nearness[np.uint32(abs(apart))] * value * ratings.values[other]
                node = positions[ratings.items[other]]
                products[node] += near
                follows[node] += near * np.float32((apart > 0) - (apart < 0))
        own = positions[item]
        for node in range(own + 1):
            if people[node] >= MIN_PEOPLE:  # G is symmetric, and N antisymmetric
                sums[0, own, node] = sums[0, node, own] = products[node]
                if is_dated:
                    sums[1, own, node], sums[1, node, own] = follows[node], -follows[node]
