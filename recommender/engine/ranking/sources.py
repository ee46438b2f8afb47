"""The main reason for each place in a list, in one word."""

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.blend import NETWORK_FEATURES
from recommender.engine.model import Model
from recommender.engine.ranking.features import gather
from recommender.engine.ranking.scores import Scores

# Each source, and how it is said to the person. The first that applies is given.
SOURCES = {
    "repeat": "You buy this often",
    "bought": "You have bought this before",
    "saved": "You saved this, or put it in your cart",
    "viewed": "You looked at this",
    "trending": "Trending now",
    "network": "Fits your history as a whole",
    "category": "In a category you like",
    "popular": "Popular with everyone",
}
OFTEN = 3  # purchases
NOTICEABLE = 0.1  # a term of less than this raises an item's chance by under a tenth


def name_sources(model: Model, scores: Scores, items: Array) -> Array:
    """Return a key of SOURCES for each of (people, places) items."""
    networks = scores.sum_terms(NETWORK_FEATURES, items)
    categories = scores.sum_terms(["categories"], items)
    is_trending = gather(model.trends.is_trending[None], items) > 0 if model.trends else False
    applies = [
        scores.look_up("purchases", items) > np.log(OFTEN - 0.5),
        scores.look_up("bought", items) > 0,
        scores.sum_terms(["saved"], items) > NOTICEABLE,
        scores.sum_terms(["viewed"], items) > NOTICEABLE,
        is_trending & (scores.sum_terms(["trend"], items) > np.maximum(networks, categories)),
        networks > NOTICEABLE,
        categories > 0,
        np.ones(items.shape, bool),
    ]
    return np.array(list(SOURCES), object)[np.argmax(applies, axis=0)]
