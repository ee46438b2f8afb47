"""The sums of products from which a network is learned."""

from itertools import pairwise

import numpy as np

from recommender.engine.arrays import THREADS, Array, map_in_threads, top_k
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
HALF_LIFE = 0.15  # of the part of a row's weight that fades, as a share of the site's rows


def choose_context(matrix: RatingMatrix, members: Array, size: int) -> Array:
    """Return the outside items with the highest sum of cosine similarities to the members."""
    lengths = np.sqrt(matrix.counts, dtype=np.float32).clip(1)
    overlaps = matrix.by_item[members].T @ (1 / lengths[members])
    users = np.flatnonzero(overlaps)
    association = overlaps[users] @ matrix.strengths[users] / lengths
    association[members] = association[~matrix.has_enough_raters] = 0
    best = top_k(association, size)
    return best[association[best] > 0]


class PairStatistics:
    """Sums over pairs of ratings. The most rated items, the core, make up most such pairs.

    They are also nodes of most networks, so their sums are computed once and copied into each.
    On MovieLens 1M that makes learning three times as fast.
    """

    def __init__(self, matrix: RatingMatrix, fading: float = 0) -> None:
        self.matrix, self.fading, self._values = matrix, fading, matrix.strengths.data
        if fading:
            weights = 1 - fading + fading * 0.5 ** (matrix.count_newer() / len(matrix) / HALF_LIFE)
            self._values = self._values * weights / np.sqrt(np.mean(weights**2))
        core = matrix.by_popularity(np.arange(matrix.item_count))[:CORE_ITEMS]
        self._core_positions, self._core_sums = self._locate(core), self._allocate(core)
        # Each thread takes the rows that hold an equal share of the ratings.
        totals = matrix.counts[core].cumsum()
        ends = totals.searchsorted(np.linspace(0, totals[-1], THREADS + 1)[1:], "right")
        shares = [slice(*span) for span in pairwise([0, *ends])]
        list(map_in_threads(lambda rows: self._fill_rows(core, self._core_sums, rows), shares))

    def sum_products(self, nodes: Array) -> tuple[Array, Array | None]:
        """Return G and, if there are dates, N, for nodes that are sorted by popularity.

            G[i, j] = Σ_users (far + near) · x_i · x_j
            N[i, j] = Σ_users near · x_i · x_j · (+1 if j came after i, −1 if before)

        Here far = 0.2 · (length of the history / mean length)^−0.45, and near = 0.8 · exp(−places
        apart / 6). Both sums are 0 for a pair that fewer than MIN_PEOPLE rated.
        """
        positions = self._core_positions[nodes]
        positions = positions[positions >= 0]
        core, rest = slice(len(positions)), slice(len(positions), len(nodes))
        sums = self._allocate(nodes)
        self._fill_rows(nodes, sums, rest)
        # G is symmetric and N antisymmetric.
        for layer, known, sign in zip(sums, self._core_sums, (1, -1), strict=False):
            layer[core, core] = known[positions].take(positions, axis=1)
            layer[core, rest] = sign * layer[rest, core].T
        return sums[0], sums[1] if self.matrix.has_dates else None

    def _allocate(self, nodes: Array) -> Array:
        return np.zeros((2 if self.matrix.has_dates else 1, len(nodes), len(nodes)), np.float32)

    def _locate(self, nodes: Array) -> Array:
        """Return each item's position among the nodes, or -1."""
        positions = np.full(self.matrix.item_count, -1, np.int16)
        positions[nodes] = np.arange(len(nodes))
        return positions

    def _fill_rows(self, nodes: Array, sums: Array, rows: slice) -> None:
        matrix = self.matrix
        users = np.flatnonzero(np.bincount(matrix.by_item[nodes[rows]].indices))
        lengths = matrix.starts[users + 1] - matrix.starts[users]
        far = FAR_WEIGHT * (lengths * matrix.user_count / len(matrix)) ** -LENGTH_DAMPING
        ratings = (matrix.starts, matrix.items, self._values, matrix.places)
        weights = (far.astype(np.float32), NEARNESS)
        people = np.zeros((rows.stop - rows.start, len(nodes)), np.int32)
        _accumulate(*ratings, users, *weights, self._locate(nodes), rows.start, sums, people)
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
    """Add these users' pairs of ratings to the rows from `first_row` on, and count the people.

    Indexes are unsigned where they can be, which spares numba a check for negative ones.
    """
    # One user's ratings of the nodes: which node, the strength, and the place in their history.
    node = np.empty(sums.shape[1], np.uint32)
    value = np.empty(len(node), np.float32)
    place = np.empty(len(node), np.int32)
    for number, user in enumerate(users):
        size = 0
        for row in range(starts[user], starts[user + 1]):
            position = positions[items[row]]
            if position >= 0:
                node[size], value[size], place[size] = position, values[row], places[row]
                size += 1
        oldest = newest = 0  # the dated ratings within the horizon of this one
        for a in range(size):
            if not first_row <= node[a] < first_row + len(people):
                continue
            products, follows = sums[0, node[a]], sums[-1, node[a]]  # with no dates, N adds only 0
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
