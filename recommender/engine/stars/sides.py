"""Half a sweep of variational EM. People and items take turns, by the same equations."""

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np
from scipy.sparse import csr_array

from recommender.engine.arrays import Array

SIZE = 16  # of (bias, 1, hidden values)
START_VARIANCE = 0.015
PRIOR_RIDGE = 10.0

# A symmetric matrix is kept as its upper triangle, with [j, k] at _PAIR[j, k].
_ROWS, _COLUMNS = np.triu_indices(SIZE)
PAIRS = len(_ROWS)
_PAIR = np.zeros((SIZE, SIZE), np.uint32)
_PAIR[_ROWS, _COLUMNS] = _PAIR[_COLUMNS, _ROWS] = np.arange(PAIRS)


@dataclass
class Side:
    """The posteriors of everyone, or of every item, and the prior that they share."""

    ratings: csr_array  # centred levels, a row for each
    features: Array  # on which the prior mean is regressed
    prior_means: Array
    prior_precision: Array
    means: Array  # (rows, SIZE)
    moments: Array  # (rows, PAIRS): second moments, of which reading is most of the work

    @classmethod
    def start(cls, ratings: csr_array, features: Array, hidden: Array | None = None) -> "Side":
        rows = ratings.shape[0]
        means = np.zeros((rows, SIZE), np.float32)
        means[:, 1] = 1
        if hidden is not None:
            means[:, 2 : 2 + hidden.shape[1]] = hidden
        moments = np.ascontiguousarray(means[:, _ROWS] * means[:, _COLUMNS])
        features = np.column_stack([np.ones(rows, np.float32), features])
        precision = np.eye(SIZE - 1) / START_VARIANCE
        return cls(ratings, features, np.zeros((rows, SIZE - 1)), precision, means, moments)

    @property
    def free_means(self) -> Array:
        return np.delete(self.means, 1, axis=1)

    @property
    def squares(self) -> Array:
        return self.moments[:, _PAIR.diagonal()]

    def update(self, other: "Side", noise: float) -> float:
        """Infer each row given the other side, then refit the prior. Return the squared error."""
        error, covariance = _infer_rows(
            self.ratings.indptr,
            self.ratings.indices,
            self.ratings.data,
            other.means,
            other.moments,
            self.prior_means @ self.prior_precision,
            self.prior_precision,
            1 / noise,
            self.means,
            self.moments,
        )
        means = self.free_means
        self.prior_means = (self.features @ self.regress()).astype(float)
        deviations = means - self.prior_means
        # A few imagined rows at the starting variance keep a tiny site's prior proper.
        scatter = covariance + deviations.T @ deviations + 2 * START_VARIANCE * np.eye(SIZE - 1)
        self.prior_precision = np.linalg.inv(scatter / (len(means) + 2))
        return error

    def regress(self) -> Array:
        ridge = PRIOR_RIDGE * np.eye(self.features.shape[1], dtype=np.float32)
        return np.linalg.solve(self.gram + ridge, self.features.T @ self.free_means)

    @cached_property
    def gram(self) -> Array:
        return self.features.T @ self.features


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _infer_rows(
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
    """Fill `means` and `moments`; return the expected squared error and summed covariance."""
    free = SIZE - 1
    error, covariances = 0.0, np.zeros((free, free))
    first, second = np.empty(SIZE, np.float32), np.empty(PAIRS, np.float32)
    table = np.empty((SIZE, SIZE))
    pivots = np.empty(SIZE)
    for row in range(len(starts) - 1):
        first[:], second[:] = 0, 0
        for at in range(starts[row], starts[row + 1]):
            level, other = levels[at], np.uint32(columns[at])
            error += level * level
            for k in range(SIZE):
                first[k] += level * other_means[other, k]
            for k in range(PAIRS):
                second[k] += other_moments[other, k]
        # Sweeping [[·, pull], [pull, precision]] leaves [[·, mean], [mean, −covariance]].
        table[0, 0] = 0
        for j in range(1, SIZE):
            pull = prior_pulls[row, j - 1] + tau * (first[j] - second[_PAIR[0, j]])
            table[0, j] = table[j, 0] = pull
            for k in range(1, SIZE):
                table[j, k] = prior_precision[j - 1, k - 1] + tau * second[_PAIR[j, k]]
        for p in range(1, SIZE):
            inverse = 1 / table[p, p]
            for k in range(SIZE):
                pivots[k] = table[p, k]
            for j in range(SIZE):
                ratio = pivots[j] * inverse
                for k in range(SIZE):
                    table[j, k] -= ratio * pivots[k]
            for k in range(SIZE):
                table[p, k] = table[k, p] = pivots[k] * inverse
            table[p, p] = -inverse
        table[0, 0] = 1
        for j in range(SIZE):
            own_j = 1 - j if j < 2 else j  # the other side sees (bias, 1, …), not (1, bias, …)
            means[row, own_j] = table[0, j]
            error -= 2 * table[0, j] * first[j]
            for k in range(SIZE):
                moment = table[0, j] * table[0, k]
                if j and k:
                    moment -= table[j, k]
                    covariances[j - 1, k - 1] -= table[j, k]
                moments[row, _PAIR[own_j, 1 - k if k < 2 else k]] = moment
                error += moment * second[_PAIR[j, k]]
    return error, covariances
