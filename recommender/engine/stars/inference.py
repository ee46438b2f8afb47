"""The E-step: the posterior of every person given the items, or of every item given the people.

Each row is a Bayesian linear regression with 15 unknowns. NumPy's batched inverse would say so in
a few lines, but solving 64 rows side by side, in vector registers, is twice as fast, and saves
about a quarter of a `train` on a million ratings.
"""

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.kernels import kernel

SIZE = 16  # of (bias, 1, hidden values)
LANES = 64  # rows solved side by side, because one row's system is too small to vectorise

# A symmetric matrix is kept as its upper triangle, with [j, k] at PAIR[j, k].
ROWS, COLUMNS = np.triu_indices(SIZE)
PAIRS = len(ROWS)
PAIR = np.zeros((SIZE, SIZE), np.uint32)
PAIR[ROWS, COLUMNS] = PAIR[COLUMNS, ROWS] = np.arange(PAIRS)

# A row is solved for as (1, bias, …), but the other side sees it as (bias, 1, …).
_SEEN = np.array([1, 0, *range(2, SIZE)])
_SEEN_PAIR = PAIR[_SEEN[ROWS], _SEEN[COLUMNS]]


@kernel(fastmath=True, error_model="numpy")
def infer_rows(
    starts: Array,
    columns: Array,
    levels: Array,
    other_means: Array,
    other_moments: Array,
    prior_pulls: Array,
    prior_precision: Array,
    tau: float,
    means: Array,
    moments: Array,
) -> tuple[float, Array]:
    """Fill `means` and `moments`; return the expected squared error and summed covariance.

    `starts`, `columns` and `levels` are a CSR matrix of ratings, and `tau` is 1 / noise. For a row
    whose ratings are of the other side's vectors v, `first` is Σ level · E[v], and `second` is
    Σ E[v vᵀ]. A "pull" is a precision times a mean.
    """
    error, covariance = 0.0, np.zeros(PAIRS)
    first, second = np.empty((LANES, SIZE), np.float32), np.empty((LANES, PAIRS), np.float32)
    table = np.empty((PAIRS, LANES))
    for top in range(0, len(means), LANES):
        lanes = min(LANES, len(means) - top)
        first[:], second[:] = 0, 0
        for lane in range(lanes):
            for at in range(starts[top + lane], starts[top + lane + 1]):
                level, other = levels[at], np.uint32(columns[at])
                error += level * level
                for k in range(SIZE):
                    first[lane, k] += level * other_means[other, k]
                for pair in range(PAIRS):
                    second[lane, pair] += other_moments[other, pair]
        for pair in range(1, PAIRS):
            j, k = ROWS[pair], COLUMNS[pair]
            for lane in range(lanes):
                if j:
                    table[pair, lane] = prior_precision[j - 1, k - 1] + tau * second[lane, pair]
                else:
                    pull = tau * (first[lane, k] - second[lane, pair])
                    table[pair, lane] = prior_pulls[top + lane, k - 1] + pull
        _sweep(table, lanes)
        for pair in range(PAIRS):
            j, k = ROWS[pair], COLUMNS[pair]
            for lane in range(lanes):
                moment = table[j, lane] * table[k, lane]
                if j:
                    moment -= table[pair, lane]
                    covariance[pair] -= table[pair, lane]
                else:
                    means[top + lane, _SEEN[k]] = moment
                    error -= 2 * moment * first[lane, k]
                moments[top + lane, _SEEN_PAIR[pair]] = moment
                error += moment * second[lane, pair] * (1 if j == k else 2)
    return error, covariance


@kernel(fastmath=True, error_model="numpy")
def _sweep(table: Array, lanes: int) -> None:
    """Invert each lane's precision in place, by the sweep operator (Gauss–Jordan elimination).

    [[·, pull], [pull, precision]] becomes [[1, mean], [mean, −covariance]].
    """
    pivots, ratios = np.empty((2, SIZE, LANES))
    for p in range(1, SIZE):
        for k in range(SIZE):
            for lane in range(lanes):
                pivots[k, lane] = -1 if k == p else table[PAIR[p, k], lane]
                ratios[k, lane] = pivots[k, lane] / table[PAIR[p, p], lane]
        for pair in range(1, PAIRS):
            j, k = ROWS[pair], COLUMNS[pair]
            for lane in range(lanes):
                table[pair, lane] -= ratios[j, lane] * pivots[k, lane]
        for k in range(SIZE):
            for lane in range(lanes):
                table[PAIR[p, k], lane] = ratios[k, lane]
    table[0] = 1
