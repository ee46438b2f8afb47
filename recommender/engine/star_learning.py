"""Variational EM for the star model. People and items take turns, by the same equations."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numba
import numpy as np
from scipy.sparse import csr_array

from recommender.engine.arrays import Array
from recommender.engine.factors import factorise
from recommender.engine.history import is_liked
from recommender.engine.matrix import RatingMatrix
from recommender.engine.stars import StarModel

SIZE = 16  # of (bias, 1, hidden values)
SWEEPS = 20
# A small site's tastes shrink to nothing before they have formed, unless the first sweeps take
# the noise for less than it seems. Extra sweeps then undo whatever that overfitted.
SMALL_SITE = 5000
WARM_UP = 4
WARM_NOISE = 0.3
FEATURE_RANK = 48
START_VARIANCE = 0.015
MIN_NOISE = 1e-3
PRIOR_RIDGE = 10.0
STRAY_RATINGS = 30
LARGE_SITE = 3_000_000  # ratings, past which half the sweeps do nearly as well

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
    def start(cls, ratings: csr_array, features: Array, hidden: Array) -> "Side":
        rows = ratings.shape[0]
        means = np.zeros((rows, SIZE), np.float32)
        means[:, 1], means[:, 2 : 2 + hidden.shape[1]] = 1, hidden
        moments = np.ascontiguousarray(means[:, _ROWS] * means[:, _COLUMNS])
        features = np.column_stack([np.ones(rows, np.float32), features])
        precision = np.eye(SIZE - 1) / START_VARIANCE
        return cls(ratings, features, np.zeros((rows, SIZE - 1)), precision, means, moments)

    @property
    def free_means(self) -> Array:
        return np.delete(self.means, 1, axis=1)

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


def learn_stars(matrix: RatingMatrix) -> StarModel | None:
    """Return None for a site that has only purchases, or a stray rating or two among them."""
    valued = ~np.isnan(matrix.levels)
    if valued.sum() <= min(STRAY_RATINGS, len(matrix) / 10):
        return None
    levels = matrix.levels[valued]
    mean = float(levels.mean(dtype=float))
    shape = (matrix.user_count, matrix.item_count)
    ratings = csr_array((levels - mean, (matrix.users[valued], matrix.items[valued])), shape=shape)

    # Who chose what says much about how they will rate it, so it sets the priors' means.
    sizes = np.diff(matrix.starts)
    by_user = matrix.to_sparse((sizes[matrix.users] ** -0.5).astype(np.float32))
    basis = factorise(by_user, FEATURE_RANK)
    user_features = by_user @ basis
    user_scale = user_features.std(axis=0).max() + 1e-9
    by_item = matrix.to_sparse((matrix.counts[matrix.items] ** -0.5).astype(np.float32)).T
    item_features = by_item @ factorise(by_item, FEATURE_RANK)
    item_features /= item_features.std(axis=0).max() + 1e-9
    fame = np.log1p(matrix.counts, dtype=np.float32)

    hidden = factorise(ratings, SIZE - 2)
    users = Side.start(ratings, user_features / user_scale, hidden[:1] * 0)
    items = Side.start(
        ratings.T.tocsr(),
        np.column_stack([item_features, fame - fame.mean()]),
        hidden * (START_VARIANCE * matrix.item_count) ** 0.5,
    )
    noise = max(float(levels.var()), MIN_NOISE)
    is_small = len(levels) < SMALL_SITE
    for sweep in range(4 * SWEEPS if is_small else SWEEPS // (1 + (len(levels) > LARGE_SITE))):
        if is_small and sweep < WARM_UP:
            noise *= WARM_NOISE
        users.update(items, noise)
        noise = max(
            (items.update(users, noise) + START_VARIANCE * 2) / (len(levels) + 2), MIN_NOISE
        )

    means, squares = items.means, items.moments[:, _PAIR.diagonal()]
    rare = matrix.counts <= np.median(matrix.counts)  # what a new item is most like
    means = np.vstack([means, means[rare].mean(axis=0)])
    squares = np.vstack([squares, squares[rare].mean(axis=0)])
    coefficients = users.regress()
    effects = np.vstack([basis @ coefficients[1:] / user_scale, np.zeros(SIZE - 1, np.float32)])
    return StarModel(
        mean=mean,
        noise=noise,
        like_threshold=_find_threshold(levels),
        item_means=means,
        item_variances=(squares - means**2).clip(0),
        prior_mean=coefficients[0],
        choice_effects=effects,
        prior_covariance=np.linalg.inv(users.prior_precision),
        choice_covariance=np.cov(users.prior_means.T, bias=True),
    )


def _find_threshold(levels: Array) -> float:
    """The level above which a normal distribution of ratings has the true share of likes."""
    share = (is_liked(levels).sum() + 1) / (len(levels) + 2)
    return NormalDist(levels.mean(), max(levels.var(), MIN_NOISE) ** 0.5).inv_cdf(1 - share)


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
            table[0, j] = table[j, 0] = prior_pulls[row, j - 1] + tau * (
                first[j] - second[_PAIR[0, j]]
            )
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
