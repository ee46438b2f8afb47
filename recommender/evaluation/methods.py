"""The methods that are compared. Each is built from the training ratings alone."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np

from recommender.engine import ENGINES, load_engine
from recommender.engine.arrays import Array
from recommender.engine.discrete.ranker import DiscreteRanker
from recommender.engine.fallback import Memberships, score_popularity
from recommender.engine.fitting import assemble
from recommender.engine.grouping import group_items
from recommender.engine.holdout import Trial
from recommender.engine.leaders import best_first
from recommender.engine.matrix import RatingMatrix
from recommender.engine.planning import make_plan
from recommender.engine.settings import Settings
from recommender.engine.stars.learning import learn_stars
from recommender.evaluation.datasets import Data


class Method(Protocol):
    def rank(self, trial: Trial, eligible: Array, count: int) -> Array:
        """Up to `count` eligible items, best first."""

    def predict(self, trial: Trial, items: Array) -> Array:
        """Each item's predicted level, or NaN to leave it to the item's mean."""


Builder = Callable[[RatingMatrix, Data], Method]


class Popularity:
    def __init__(self, matrix: RatingMatrix, data: Data) -> None:
        self.scores = score_popularity(matrix.items, matrix.levels, 1, matrix.item_count)

    def rank(self, trial: Trial, eligible: Array, count: int) -> Array:
        return pick_best(self.scores, eligible, count)

    def predict(self, trial: Trial, items: Array) -> Array:
        return np.full(len(items), np.nan)


class Networks:
    """One of the site's engines, trained as `train` would."""

    def __init__(self, name: str, matrix: RatingMatrix, data: Data) -> None:
        settings = Settings(scale_steps=len(data.scale.choices))
        plan = make_plan(name, matrix, data.categories, settings, retune=True)
        groups = [group.members for group in group_items(matrix, data.categories)]
        # The paper's engine is judged on its own predictions, its posterior means.
        self.stars = learn_stars(matrix) if name == "gaussian" else None
        model = assemble(load_engine(name), matrix, groups, plan.settings, self.stars)
        self.model = replace(model, trusted=plan.trusted)
        self.memberships = Memberships.build(data.categories)

    def rank(self, trial: Trial, eligible: Array, count: int) -> Array:
        return self.model.rank(trial.seen, eligible, self.memberships, count).items

    def predict(self, trial: Trial, items: Array) -> Array:
        if isinstance(self.model.ranker, DiscreteRanker):
            return self.model.ranker.expect(trial.seen, items)
        if self.stars is None:
            return np.full(len(items), np.nan)
        return self.stars.forecast(trial.seen, items).expected


def pick_best(scores: Array, eligible: Array, count: int) -> Array:
    candidates = np.flatnonzero(eligible & ~np.isnan(scores))
    return candidates[best_first(scores[candidates], count)]


OWN: dict[str, Builder] = {name: partial(Networks, name) for name in ENGINES}
OWN["popularity"] = Popularity
