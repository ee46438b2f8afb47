"""The main reason for each place in a list, in one word."""

import numpy as np

from recommender.engine.arrays import Array, to_mask
from recommender.engine.blend import CONTENT_FEATURES, NETWORK_FEATURES
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.data.evidence import Evidence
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
    "series": "In a series you like",
    "creator": "By a creator you like",
    "subject": "Close in subject to your history",
    "network": "Fits your history as a whole",
    "category": "In a category you like",
    "popular": "Popular with everyone",
}
EXPLAINED = ("series", "creator", "subject", "network")  # which name items of the history
OFTEN = 3  # purchases
NOTICEABLE = 0.1  # a term of less than this raises an item's chance by under a tenth


def name_sources(model: Model, catalogue: Catalogue, scores: Scores, items: Array) -> Array:
    """Return a key of SOURCES for each of (people, places) items."""
    networks = scores.sum_terms(NETWORK_FEATURES, items)
    content = scores.sum_terms(CONTENT_FEATURES, items)
    has_content = content > NOTICEABLE
    by_creator = np.zeros(items.shape, bool)
    for person in np.flatnonzero(has_content.any(axis=1)) if catalogue.creators else ():
        evidence = scores.profiles[person].evidence
        by_creator[person] = _have_liked_creator(catalogue, evidence, items[person])
    categories = scores.sum_terms(["categories"], items)
    is_trending = gather(model.trends.is_trending[None], items) > 0 if model.trends else False
    applies = [
        scores.look_up("purchases", items) > np.log(OFTEN - 0.5),
        scores.look_up("bought", items) > 0,
        scores.sum_terms(["saved"], items) > NOTICEABLE,
        scores.sum_terms(["viewed"], items) > NOTICEABLE,
        is_trending
        & (scores.sum_terms(["trend"], items) > np.max([networks, content, categories], axis=0)),
        (scores.look_up("sequel", items) > 0) | (scores.look_up("prequel", items) > 0),
        has_content & by_creator,
        has_content & (networks <= NOTICEABLE),
        networks > NOTICEABLE,
        categories > 0,
        np.ones(items.shape, bool),
    ]
    return np.array(list(SOURCES), object)[np.argmax(applies, axis=0)]


def _have_liked_creator(catalogue: Catalogue, evidence: Evidence, items: Array) -> Array:
    liked = catalogue.creators.take(evidence.items[evidence.is_keen])[1]
    places, creators, _ = catalogue.creators.take(items)
    return to_mask(places[np.isin(creators, liked)], len(items))
