"""Features of what a person did with the very item that is scored. Each is (people, items)."""

from collections.abc import Callable, Sequence

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.history import History, Kind, is_disliked, is_had

ORDER_DECAY = 0.8  # what a purchase keeps of its weight with each later order
INTEREST_SCALE = 20  # later events that it takes for a view or a save to decay to 1/e
DAY = 86_400

Described = tuple[Array, dict[str, Array | float]]  # items, and each feature's values for them


def describe_interest(histories: Sequence[History], item_count: int) -> dict[str, Array]:
    return _tabulate(_describe_interest, histories, item_count)


def describe_purchases(histories: Sequence[History], item_count: int) -> dict[str, Array]:
    return _tabulate(_describe_purchases, histories, item_count)


def _tabulate(
    describe: Callable[[History], Described | None], histories: Sequence[History], item_count: int
) -> dict[str, Array]:
    features: dict[str, Array] = {}
    for person, history in enumerate(histories):
        if len(history.events.items) and (described := describe(history)):
            items, columns = described
            for name, values in columns.items():
                if name not in features:
                    features[name] = np.zeros((len(histories), item_count), np.float32)
                features[name][person, items] = values
    return features


def _describe_interest(history: History) -> Described | None:
    """Views, saves and carts of the items that the person has not gone on to rate or buy."""
    events = history.events
    is_open = ~is_had(events.kinds)
    if not is_open.any():
        return None
    is_open &= ~np.isin(events.items, history.items)
    weights = np.exp(np.arange(len(is_open))[::-1] / -INTEREST_SCALE)[is_open]
    items, which = np.unique(events.items[is_open], return_inverse=True)
    is_view = events.kinds[is_open] == Kind.VIEW
    return items, {
        "viewed": np.log1p(np.bincount(which, weights * is_view)),
        "saved": np.log1p(np.bincount(which, weights * ~is_view)),
    }


def _describe_purchases(history: History) -> Described | None:
    events = history.events
    is_bought = events.kinds == Kind.PURCHASE
    if len(regretted := history.items[is_disliked(history.levels)]):
        is_bought &= ~np.isin(events.items, regretted)
    if not is_bought.any():
        return None
    times = events.times[is_bought]
    moments, orders = np.unique(np.nan_to_num(times, nan=-np.inf), return_inverse=True)
    items, which, counts = np.unique(
        events.items[is_bought], return_inverse=True, return_counts=True
    )
    days = np.empty(len(items))
    days[which] = np.nan_to_num(times[-1] - times) / DAY  # the last of each item's stays
    return items, {
        "bought": 1,
        "purchases": np.log(counts),
        "recent_purchases": np.log(0.05 + np.bincount(which, ORDER_DECAY ** (orders[-1] - orders))),
        "days_since_purchase": np.log1p(days),
        # These are the same for all of a person's purchases, and set them against new items.
        "orders": np.log(len(moments)),
        "loyalty": 1 - len(items) / len(which),
        "variety": np.log(len(items)),
    }
