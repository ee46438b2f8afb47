"""Which items are bought in the same order.

    links[j, i] = SCALE · w[j, i] / (w[j] + PRIOR) / (w[i] + PRIOR) ^ POPULARITY_EXPONENT

w[j] is the weight of the orders with item j, and w[j, i] of those with both. An order of n items
weighs 1 / n, since a large one says little about any pair in it, and an old one weighs less.
"""

import numpy as np
from scipy.sparse import csr_array

from recommender.engine.arrays import Array, slice_up
from recommender.engine.data.history import Kind
from recommender.engine.data.log import EventLog
from recommender.engine.data.privacy import MIN_PEOPLE
from recommender.engine.sparse import SparseRows

SCALE = 1000
PRIOR = 5  # orders
POPULARITY_EXPONENT = 0.15
HALF_LIFE = 0.2  # as a share of the site's purchases
OLDEST_WEIGHT = 0.03
COMPANIONS = 50  # kept for each item
# The work is quadratic in these.
MAX_ORDER_SIZE = 100
MAX_PURCHASES = 2000  # a person's newest
ITEMS_AT_A_TIME = 1000
DAY = 86_400


def learn_companions(log: EventLog) -> SparseRows:
    """A link needs three orders with both items, and three people who have bought both."""
    log = log.select(log.kinds == Kind.PURCHASE)
    log = log.select(log.count_later() < MAX_PURCHASES)
    orders = _number_orders(log)
    is_small = np.bincount(orders)[orders] <= MAX_ORDER_SIZE
    if not is_small.any():
        return SparseRows()
    weights = np.zeros(orders.max() + 1, np.float32)
    weights[orders] = 0.5 ** (log.count_newer() / (HALF_LIFE * len(log))) + OLDEST_WEIGHT
    baskets, people = (
        _tabulate(rows[is_small], log.items[is_small], (rows.max() + 1, log.item_count))
        for rows in (orders, log.users)
    )
    weights /= baskets.sum(axis=1).clip(1)
    weighted = csr_array(baskets * (weights / weights.mean())[:, None])
    totals = weighted.sum(axis=0) + PRIOR
    boosts = (totals.mean() / totals) ** POPULARITY_EXPONENT
    by_order, by_person = baskets.T.tocsr(), people.T.tocsr()
    entries = []
    for block in slice_up(log.item_count, ITEMS_AT_A_TIME):
        are_known = (by_order[block] @ baskets >= MIN_PEOPLE) * (
            by_person[block] @ people >= MIN_PEOPLE
        )
        pairs = (by_order[block] @ weighted * are_known).tocoo()
        items = pairs.row + block.start
        values = SCALE * pairs.data / totals[items] * boosts[pairs.col]
        links = SparseRows.build(items, pairs.col, values)
        links = links.select(links.rows != links.columns).keep_largest(COMPANIONS)
        entries.append((links.rows, links.columns, links.values))
    return SparseRows.build(*map(np.concatenate, zip(*entries, strict=True)))


def _number_orders(log: EventLog) -> Array:
    """Purchases with no order make one for each person and day, or for all their undated ones."""
    days = np.nan_to_num(log.times // DAY, nan=-1e6)
    starts = (np.diff(days, prepend=0) != 0) | (np.diff(log.users, prepend=-1) != 0)
    return np.unique(np.where(log.orders, log.orders, -starts.cumsum()), return_inverse=True)[1]


def _tabulate(rows: Array, items: Array, shape: tuple[int, int]) -> csr_array:
    """Return a matrix with a 1 for each pair, however often it is given."""
    return csr_array((np.ones(len(rows), np.float32), (rows, items)), shape).sign()
