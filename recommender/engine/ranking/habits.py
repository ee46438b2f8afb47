"""Features of what a person did with the very item that is scored. Each is (people, items)."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.history import History, Kind, is_disliked, is_had

ORDER_DECAY = 0.8  # what a purchase keeps of its weight with each later order
VIEW_HALF_LIFE, SAVE_HALF_LIFE = 3, 14  # days
INTEREST_SCALE = 20  # later signs of interest that it takes for one to decay to 1/e
DAY = 86_400

Described = tuple[Array, dict[str, Array | float]]  # items, and each feature's values for them


def describe_interest(
    histories: Sequence[History], item_count: int, newest_time: float
) -> dict[str, Array]:
    """Age is counted up to the site's newest time, or the person's own if that is later."""
    return _tabulate(partial(_describe_interest, newest_time=newest_time), histories, item_count)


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


def _describe_interest(history: History, newest_time: float) -> Described | None:
    """Views, saves and carts since the person last rated or bought the item, fading with age."""
    events = history.events.select(~is_had(history.events.kinds))
    if not len(events.items):
        return None
    had_at = dict(zip(history.items.tolist(), history.times.tolist(), strict=True))
    is_open = [
        item not in had_at or time > had_at[item]
        for item, time in zip(events.items.tolist(), events.times.tolist(), strict=True)
    ]
    now = np.fmax.reduce(np.append(history.times, events.times), initial=newest_time)
    days, is_view = np.nan_to_num(now - events.times) / DAY, events.kinds == Kind.VIEW
    weights = 0.5 ** (days / np.where(is_view, VIEW_HALF_LIFE, SAVE_HALF_LIFE))
    weights *= np.exp(np.arange(len(days))[::-1] / -INTEREST_SCALE) * is_open
    items, which = np.unique(events.items, return_inverse=True)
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
