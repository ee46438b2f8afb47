"""Variational EM for the star model. People and items are updated in turn, by the same code."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from recommender.engine.arrays import Array
from recommender.engine.stars.inference import PAIR, PAIRS, SIZE, infer_rows

START_VARIANCE = 0.015
PRIOR_RIDGE = 10.0


@dataclass
class Side:
    """The posteriors of all people, or of all items, and the prior that they share."""

    ratings: csr_array  # centred levels, a row for each
    features: Array  # on which the prior mean is regressed
    prior_means: Array
    prior_precision: Array
    means: Array  # (rows, SIZE)
    moments: Array  # (rows, PAIRS): the upper triangle of E[v vᵀ]

    @classmethod
    def start(cls, ratings: csr_array, features: Array, hidden: Array | None = None) -> Side:
        rows = ratings.shape[0]
        means = np.zeros((rows, SIZE), np.float32)
        means[:, 1] = 1
        if hidden is not None:
            means[:, 2 : 2 + hidden.shape[1]] = hidden
        moments = np.empty((rows, PAIRS), np.float32)
        for k in range(SIZE):
            moments[:, PAIR[k]] = means * means[:, [k]]
        features = np.column_stack([np.ones(rows, np.float32), features])
        precision = np.eye(SIZE - 1) / START_VARIANCE
        return cls(ratings, features, np.zeros((rows, SIZE - 1)), precision, means, moments)

    @property
    def free_means(self) -> Array:
        return np.delete(self.means, 1, axis=1)

    @property
    def squares(self) -> Array:
        return self.moments[:, PAIR.diagonal()]

    def update(self, other: Side, noise: float) -> float:
        """Infer each row given the other side, then refit the prior. Return the squared error."""
        error, covariance = infer_rows(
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
        scatter = covariance[PAIR[1:, 1:]] + deviations.T @ deviations
        scatter += 2 * START_VARIANCE * np.eye(SIZE - 1)
        self.prior_precision = np.linalg.inv(scatter / (len(means) + 2))
        return error

    def regress(self) -> Array:
        ridge = PRIOR_RIDGE * np.eye(self.features.shape[1], dtype=np.float32)
        return np.linalg.solve(self.gram + ridge, self.features.T @ self.free_means)

    @cached_property
    def gram(self) -> Array:
        return self.features.T @ self.features
