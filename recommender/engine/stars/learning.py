from dataclasses import replace
from statistics import NormalDist

import numpy as np
from scipy.sparse import csr_array, sparray

from recommender.engine.arrays import Array, number_rows
from recommender.engine.data.embeddings import find_singular_vectors
from recommender.engine.data.history import LIKED, is_liked
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.data.privacy import MIN_PEOPLE
from recommender.engine.stars.em import START_VARIANCE, Side
from recommender.engine.stars.inference import SIZE
from recommender.engine.stars.model import StarModel

FEATURE_RANK = 48
MIN_NOISE = 1e-3
STRAY_RATINGS = 30
SWEEPS = 20
LARGE_SITE = 500_000  # ratings' worth of work, past which half the sweeps do nearly as well
ROW_COST = 50  # solving for a person or an item takes as long as adding up this many ratings
ROUGH_SWEEPS = 5
SMALL_SITE = 5000
USUAL_THRESHOLD = LIKED - 0.125  # three and a half stars of five


def learn_stars(matrix: RatingMatrix, is_rough: bool = False) -> StarModel | None:
    """Return None if too few people gave ratings, or there are only a few among many purchases.

    A rough model's errors are about 1% larger, which does not matter to a validation.
    """
    valued = ~np.isnan(matrix.levels)
    if valued.sum() <= min(STRAY_RATINGS, len(matrix) / 10) or _are_few(matrix.users[valued]):
        return None
    is_known, is_chosen = matrix.has_enough_raters, matrix.counts > 0
    # An item that nobody has chosen would only cost time.
    items_kept = number_rows(is_chosen)[matrix.items]
    matrix = replace(matrix, items=items_kept, item_count=int(is_chosen.sum()))
    levels = matrix.levels[valued]
    mean = float(levels.mean(dtype=float))
    shape = (matrix.user_count, matrix.item_count)
    ratings = csr_array((levels - mean, (matrix.users[valued], matrix.items[valued])), shape=shape)

    # Who chose what says much about how they will rate it, so it sets the priors' means.
    sizes, counts = (np.sqrt(n, dtype=np.float32) for n in (np.diff(matrix.starts), matrix.counts))
    user_basis, user_features = _find_features(matrix.to_sparse(1 / sizes[matrix.users]))
    _, item_features = _find_features(matrix.to_sparse(1 / counts[matrix.items]).T)
    log_counts = np.log1p(matrix.counts, dtype=np.float32)
    users = Side.start(ratings, user_features)
    items = Side.start(
        ratings.T.tocsr(),
        np.column_stack([item_features, log_counts - log_counts.mean()]),
        find_singular_vectors(ratings, SIZE - 2) * (START_VARIANCE * matrix.item_count) ** 0.5,
    )
    noise = _alternate(users, items, levels, is_rough)

    rare = np.bincount(matrix.items[valued], minlength=matrix.item_count) < MIN_PEOPLE
    means, squares = (_pool_rare(x, rare, matrix) for x in (items.means, items.squares))
    coefficients = users.regress()
    effects = user_basis @ coefficients[1:]
    return StarModel(
        mean=mean,
        noise=noise,
        like_threshold=_find_threshold(levels),
        rows=number_rows(np.append(is_known, False)),
        item_means=means,
        item_variances=(squares - means**2).clip(0),
        choice_effects=np.pad(effects[matrix.has_enough_raters], [(0, 1), (0, 0)]),
        prior_mean=coefficients[0],
        prior_covariance=np.linalg.inv(users.prior_precision),
        choice_covariance=np.cov(users.prior_means.T, bias=True),
    )


def _are_few(users: Array) -> bool:
    return int(np.count_nonzero(np.bincount(users))) < MIN_PEOPLE


def _pool_rare(rows: Array, rare: Array, matrix: RatingMatrix) -> Array:
    """Return a row for each item that enough people chose, and a last one for all others.

    That one, and those of items with few ratings, are the mean of the little-known items. An
    item's own row would tell how its one or two raters rated it.
    """
    pool = rare | (matrix.counts <= np.median(matrix.counts))
    if _are_few(matrix.users[pool[matrix.items] & ~np.isnan(matrix.levels)]):
        pool = np.ones_like(pool)
    pooled = rows[pool].mean(axis=0)
    return np.vstack([np.where(rare[:, None], pooled, rows)[matrix.has_enough_raters], pooled])


def _find_features(choices: sparray) -> tuple[Array, Array]:
    """Return a projection of the rows onto their leading singular vectors, and its result."""
    basis = find_singular_vectors(choices, FEATURE_RANK)
    features = choices @ basis
    width = features.std(axis=0).max() + 1e-9
    return basis / width, features / width


def _alternate(users: Side, items: Side, levels: Array, is_rough: bool) -> float:
    """Run EM, and return the variance of the noise."""
    is_large = len(levels) + ROW_COST * (len(users.means) + len(items.means)) > LARGE_SITE
    discounts = [1.0] * (ROUGH_SWEEPS if is_rough else SWEEPS // 2 if is_large else SWEEPS)
    if len(levels) < SMALL_SITE:
        # Its tastes shrink to nothing before they have formed, unless the first sweeps take the
        # noise for less than it seems. Extra sweeps then undo whatever that overfitted.
        discounts = [0.3] * 4 + [1.0] * 4 * SWEEPS
    noise = max(float(levels.var()), MIN_NOISE)
    for discount in discounts:
        users.update(items, discount * noise)
        error = items.update(users, discount * noise)
        noise = max((error + 2 * START_VARIANCE) / (len(levels) + 2), MIN_NOISE)
    return noise


def _find_threshold(levels: Array) -> float:
    """The level above which a normal distribution of ratings has the true share of likes."""
    liked = is_liked(levels)
    share = (liked.sum() + 1) / (len(levels) + 2)
    found = NormalDist(levels.mean(), max(levels.var(), MIN_NOISE) ** 0.5).inv_cdf(1 - share)
    if liked.all():  # ratings on one side only do not show where the other begins
        return min(found, USUAL_THRESHOLD)
    return found if liked.any() else max(found, USUAL_THRESHOLD)
