"""Which items are bought in the same order.

    links[j, i] = SCALE · w[j, i] / (w[j] + PRIOR) / (w[i] + PRIOR) ^ POPULARITY_EXPONENT

w[j] is the weight of the orders with item j, and w[j, i] of those with both. An order of n items
weighs 1 / n, since a large one says little about any pair in it, and an old one weighs less.
"""

import numpy as np
from scipy.sparse import csr_array

from recommender.engine.arrays import Array, map_in_threads, number_rows, slice_up
from recommender.engine.data.history import Kind
from recommender.engine.data.log import EventLog
from recommender.engine.data.privacy import MIN_PEOPLE
from recommender.engine.kernels import kernel
from recommender.engine.sparse import Entries, SparseRows

SCALE = 1000
PRIOR = 5  # orders
POPULARITY_EXPONENT = 0.15
HALF_LIFE = 0.2  # as a share of the site's purchases
OLDEST_WEIGHT = 0.03
COMPANIONS = 50  # kept for each item
MAX_ORDER_SIZE = 100  # the work is quadratic in it
MAX_PURCHASES = 2000  # a person's newest
ITEMS_AT_A_TIME = 250
DAY = 86_400


def learn_companions(log: EventLog) -> SparseRows:
    """A link needs three orders with both items, and three people who have bought both."""
    log = log.select(log.kinds == Kind.PURCHASE)
    log = log.select(log.count_later() < MAX_PURCHASES)
    orders = _number_orders(log)
    is_small = (np.bincount(orders) <= MAX_ORDER_SIZE)[orders]
    if not is_small.any():
        return SparseRows()
    weights = np.zeros(orders.max() + 1, np.float32)
    weights[orders] = 0.5 ** (log.count_newer() / (HALF_LIFE * len(log))) + OLDEST_WEIGHT
    bought = log.items[is_small]
    baskets = _tabulate(orders[is_small], bought, (len(weights), log.item_count))
    buyers = _tabulate(bought, log.users[is_small], (log.item_count, log.user_count))
    weights /= baskets.sum(axis=1).clip(1)
    weighted = baskets.copy()
    weighted.data *= (weights / weights.mean()).repeat(np.diff(baskets.indptr))
    totals = weighted.sum(axis=0) + PRIOR
    boosts = (totals.mean() / totals) ** POPULARITY_EXPONENT
    by_order = baskets.T.tocsr()

    def link(block: slice) -> Entries:
        # The two products have their entries in the same order.
        counts, pairs = by_order[block] @ baskets, (by_order[block] @ weighted).tocoo()
        is_frequent = counts.data >= MIN_PEOPLE
        items, others = pairs.row[is_frequent] + block.start, pairs.col[is_frequent]
        values = SCALE * pairs.data[is_frequent] / totals[items] * boosts[others]
        kept = _share_buyers(buyers.indptr, buyers.indices, items, others)
        links = SparseRows.build(items[kept], others[kept], values[kept])
        links = links.select(links.rows != links.columns).keep_largest(COMPANIONS)
        return links.rows, links.columns, links.values

    entries = map_in_threads(link, slice_up(log.item_count, ITEMS_AT_A_TIME))
    return SparseRows.build(*map(np.concatenate, zip(*entries, strict=True)))


@kernel()
def _share_buyers(starts: Array, buyers: Array, items: Array, others: Array) -> Array:
    """Return whether each pair has MIN_PEOPLE buyers in common. An item's buyers are sorted."""
    found = np.zeros(len(items), np.int8)
    for pair in range(len(items)):
        few = buyers[starts[items[pair]] : starts[items[pair] + 1]]
        many = buyers[starts[others[pair]] : starts[others[pair] + 1]]
        if len(few) > len(many):
            few, many = many, few
        for buyer in few:
            place = np.searchsorted(many, buyer)
            found[pair] += place < len(many) and many[place] == buyer
            if found[pair] == MIN_PEOPLE:
                break
    return found == MIN_PEOPLE


def _number_orders(log: EventLog) -> Array:
    """Purchases with no order make one for each person and day, or for all their undated ones."""
    days = np.nan_to_num(log.times // DAY, nan=-1e6)
    starts = (np.diff(days, prepend=0) != 0) | (np.diff(log.users, prepend=-1) != 0)
    numbers = np.where(log.orders, log.orders, log.orders.max(initial=0) + starts.cumsum())
    return number_rows(np.bincount(numbers) > 0)[numbers]


def _tabulate(rows: Array, columns: Array, shape: tuple[int, int]) -> csr_array:
    """Return a matrix with a 1 for each pair, however often it is given."""
    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape).sign()
