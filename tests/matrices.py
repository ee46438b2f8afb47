import numpy as np

from recommender.engine.data.history import History
from recommender.engine.data.matrix import RatingMatrix


def from_dense(levels, times=None):
    """NaN marks an unrated item."""
    levels = np.array(levels, float)
    users, items = np.nonzero(~np.isnan(levels))
    times = np.full(len(users), np.nan) if times is None else times[users, items]
    return RatingMatrix.build(users, items, levels[users, items], times, levels.shape[1])


def random_matrix(seed, users=60, items=15, density=0.4, dated=0.7):
    rng = np.random.default_rng(seed)
    shape = (users, items)
    levels = np.where(rng.random(shape) < density, rng.integers(0, 5, shape) / 4, np.nan)
    times = np.where(rng.random(shape) < dated, rng.integers(0, 8, shape), np.nan)
    return from_dense(levels, times)


def history(levels):
    """From {item index: level}, undated."""
    values = np.array(list(levels.values()), float)
    return History(np.array(list(levels), int), values, np.full(len(levels), np.nan))
