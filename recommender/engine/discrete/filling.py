"""The paper's first two steps: an item-based matrix, with its gaps filled by means."""

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.matrix import RatingMatrix

MAX_USERS = 5000  # the filled matrix is dense, so a larger site is sampled


def transpose(matrix: RatingMatrix, members: Array) -> Array:
    """Return (members, users) of levels: 1 for a purchase, NaN for a gap."""
    rows = np.full(matrix.item_count, -1)
    rows[members] = np.arange(len(members))
    inside = rows[matrix.items] >= 0
    users = np.arange(matrix.user_count)
    if len(users) > MAX_USERS:  # those with a rating in the group go first
        users = np.random.default_rng(0).permutation(users)
        absent = np.bincount(matrix.users[inside], minlength=len(users)) == 0
        users = users[np.argsort(absent[users], kind="stable")[:MAX_USERS]]
    columns = np.full(matrix.user_count, -1)
    columns[users] = np.arange(len(users))
    kept = inside & (columns[matrix.users] >= 0)
    table = np.full((len(members), len(users)), np.nan, np.float32)
    table[rows[matrix.items[kept]], columns[matrix.users[kept]]] = np.fmin(matrix.levels[kept], 1)
    return table


def fill(table: Array) -> Array:
    """Fill a gap with its user's mean or, where the user has no rating, with the item's.

    The second pass counts the values that the first has filled in.
    """
    for axis in (0, 1):
        known = ~np.isnan(table)
        with np.errstate(invalid="ignore"):  # 0 / 0 leaves the gap for the next pass
            means = table.sum(axis, where=known, keepdims=True) / known.sum(axis, keepdims=True)
        table = np.where(known, table, means.astype(table.dtype))
    return table
