import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.history import to_votes
from recommender.engine.data.privacy import MIN_PEOPLE

UNKNOWN = 0.02  # the appeal of an item that nobody is known to like; the most popular has 1


def score_popularity(items: Array, levels: Array, people: Array | int, item_count: int) -> Array:
    """Return each item's likes less its dislikes, scaled to lie between -1 and 1.

    `people[n]` gave `items[n]` the rating `levels[n]`. An item that too few have rated gets 0.
    """
    people = np.broadcast_to(people, len(items))
    net = np.bincount(items, to_votes(levels) * people, item_count)
    net = net * (np.bincount(items, people, item_count) >= MIN_PEOPLE)
    return (net / max(net.max(initial=0), 1)).clip(-1).astype(np.float32)


def to_log_popularity(popularity: Array) -> Array:
    """Return roughly the logarithm, shifted to 0 for an unknown item. A disliked one is below."""
    appeal = UNKNOWN + (1 - UNKNOWN) * np.sqrt(popularity.clip(0))
    return 2 * np.log(appeal / UNKNOWN) + popularity.clip(max=0)
