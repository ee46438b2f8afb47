"""How well each item suits each person, according to the model."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.history import History
from recommender.engine.model import Model
from recommender.engine.ranking.order import pick_best

Factors = Callable[[Array], Array]  # from items to a number between 0 and 1 for each


def score_items(model: Model, histories: Sequence[History], eligible: Array, count: int) -> Array:
    """Return (people, the model's items) scores. Items at 0 or less are left to the fallback.

    An item that cannot be among the best `count` eligible ones may be left at 0.
    """
    if not model.scorer or not any(map(len, histories)):
        return np.zeros((len(histories), model.item_count))
    known = [history.restrict(model.item_count) for history in histories]
    eligible = eligible[:, : model.item_count]
    scores = model.scorer.score(known, eligible, count)
    # The networks predict what a person would choose, and the stars whether they would like it.
    # This step comes last, since it drops the items that are by then out of the running.
    for row, allowed, factors in zip(
        scores, eligible, find_like_factors(model, histories), strict=True
    ):
        _multiply_contenders(row, allowed, factors, count)
    return scores


def find_like_factors(model: Model, histories: Sequence[History]) -> list[Factors]:
    """Return each person's function from items to P(like) ** the model's `like_exponent`."""
    stars, exponent = model.stars, model.like_exponent
    if not stars or not exponent:
        return [np.ones_like] * len(histories)

    def weigh(preferences: Array, items: Array) -> Array:
        return stars.estimate_like_probabilities(preferences, items) ** exponent

    return [partial(weigh, preferences) for preferences in stars.infer_preferences(histories)]


def _multiply_contenders(scores: Array, eligible: Array, factors: Factors, count: int) -> None:
    """Multiply by their factors the scores that could end among the best, and zero the rest.

    Factors are at most 1, so an item whose raw score is below the lowest multiplied score of the
    top `count` cannot enter the list. Skipping those halves the time to rank 100,000 items.
    """
    positive = eligible & (scores > 0)
    leaders = pick_best(scores, positive, count)
    floor = (scores[leaders] * factors(leaders)).min(initial=np.inf)
    contenders = np.flatnonzero(positive & (scores >= floor))
    multiplied = scores[contenders] * factors(contenders)
    scores[:] = 0
    scores[contenders] = multiplied
