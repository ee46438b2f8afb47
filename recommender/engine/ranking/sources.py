"""The main reason for each place in a list, in one word."""

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.blend import CONTENT_FEATURES, NETWORK_FEATURES
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.model import Model
from recommender.engine.ranking.features import gather
from recommender.engine.ranking.scores import Scores
from recommender.engine.sparse import SparseRows

# Each source, and how it is said to the person. The first that applies is given.
SOURCES = {
    "together": "Often bought together",
    "repeat": "You buy this often",
    "bought": "You have bought this before",
    "saved": "You saved this, or put it in your cart",
    "viewed": "You looked at this",
    "trending": "Trending now",
    "series": "In a series you like",
    "creator": "By a creator you like",
    "subject": "Close in subject to your history",
    "network": "Fits your history as a whole",
    "category": "In a category you like",
    "popular": "Popular with everyone",
}
GROUP_SOURCE = "group"  # of every place in a list for several people, which tells nothing of any
EXPLAINED = ("series", "creator", "subject", "network")  # which name items of the history
OFTEN = 3  # purchases
NOTICEABLE = 0.1  # a term of less than this raises an item's chance by under a tenth


def name_sources(model: Model, catalogue: Catalogue, scores: Scores, items: Array) -> Array:
    """Return a key of SOURCES for each of (people, places) items."""
    networks = scores.sum_terms(NETWORK_FEATURES, items)
    content = scores.sum_terms(CONTENT_FEATURES, items)
    has_content = content > NOTICEABLE
    by_creator, in_group = (
        _match_likes(facet, scores, items, has_content)
        for facet in (catalogue.creators, catalogue.groups)
    )
    is_neighbour = (scores.look_up("sequel", items) > 0) | (scores.look_up("prequel", items) > 0)
    categories = scores.sum_terms(["categories"], items)
    is_trending = gather(model.trends.is_trending[None], items) > 0 if model.trends else False
    applies = [
        scores.look_up("same_order", items) > 0,
        scores.look_up("purchases", items) > np.log(OFTEN - 0.5),
        scores.look_up("bought", items) > 0,
        scores.sum_terms(["saved"], items) > NOTICEABLE,
        scores.sum_terms(["viewed"], items) > NOTICEABLE,
        is_trending
        & (scores.sum_terms(["trend"], items) > np.max([networks, content, categories], axis=0)),
        is_neighbour | in_group & (scores.look_up("in_series", items) > 0),
        by_creator,
        has_content & (networks <= NOTICEABLE),
        networks > NOTICEABLE,
        categories > 0,
        np.ones(items.shape, bool),
    ]
    return np.array(list(SOURCES), object)[np.argmax(applies, axis=0)]


def _match_likes(facet: SparseRows, scores: Scores, items: Array, asked: Array) -> Array:
    """Return, where asked, whether an item shares a value, such as a creator, with a like."""
    matches = np.zeros(items.shape, bool)
    for person in np.flatnonzero(asked.any(axis=1)) if facet else ():
        evidence = scores.profiles[person].evidence
        liked = facet.take(evidence.items[evidence.is_keen])[1]
        places, values, _ = facet.take(items[person])
        matches[person, places[np.isin(values, liked)]] = True
    return matches & asked
