"""How well each item suits each person, according to the model."""

from collections.abc import Sequence

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.history import History
from recommender.engine.model import Model


def score_items(model: Model, histories: Sequence[History], eligible: Array, count: int) -> Array:
    """Return (people, the model's items) scores. Only a positive one speaks for its item.

    A scorer may leave 0 for the items that cannot be among the best `count` eligible ones.
    """
    items = slice(model.item_count)
    if not model.scorer or not any(map(len, histories)):
        return np.zeros((len(histories), model.item_count))
    known = [history.restrict(model.item_count) for history in histories]
    scores = model.scorer.score(known, eligible[:, items], count)
    scores *= weigh_by_liking(model, histories, items)
    return scores


def weigh_by_liking(model: Model, histories: Sequence[History], items: Array | slice) -> Array:
    """Return factors for (people, items) scores.

    The networks predict what a person would choose, and the star model whether they would like it.
    """
    if not model.stars or not model.like_exponent:
        return np.ones((len(histories), 1), np.float32)
    return model.stars.estimate_like_probabilities(histories, items) ** model.like_exponent
