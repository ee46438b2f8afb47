"""The methods that are compared. Each is built from the training ratings alone."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.data.popularity import score_popularity
from recommender.engine.discrete.scorer import DiscreteScorer
from recommender.engine.fitting import ModelFitter
from recommender.engine.ranking.filters import Query, find_eligible
from recommender.engine.ranking.order import pick_best
from recommender.engine.ranking.pipeline import rank
from recommender.engine.selection.plan import make_plan
from recommender.engine.selection.splits import Trial
from recommender.engine.settings import ENGINES, Settings
from recommender.evaluation.datasets import Data


class Method:
    """A subclass scores the items, and may predict ratings too."""

    def score(self, trial: Trial, eligible: Array) -> Array:
        """Return each item's score, or NaN for one that the method would not offer."""
        raise NotImplementedError

    def rank(self, catalogue: Catalogue, trials: Sequence[Trial], count: int) -> list[Array]:
        """Return each person's list of up to `count` items."""
        lists = []
        for trial in trials:
            (eligible,) = find_eligible(catalogue, [trial.seen], Query())
            scores = self.score(trial, eligible)
            lists.append(pick_best(scores, eligible & ~np.isnan(scores), count))
        return lists

    def predict(self, trial: Trial, items: Array) -> Array:
        """Return each item's predicted level, or NaN to leave it to the item's mean."""
        return np.full(len(items), np.nan)


Builder = Callable[[RatingMatrix, Data], Method]


class Popularity(Method):
    def __init__(self, matrix: RatingMatrix, data: Data) -> None:
        self.scores = score_popularity(matrix.items, matrix.levels, 1, matrix.item_count)

    def score(self, trial: Trial, eligible: Array) -> Array:
        return self.scores


class Networks(Method):
    """One of the site's engines, trained and ranked as on the site."""

    def __init__(self, engine: str, matrix: RatingMatrix, data: Data) -> None:
        fitter = ModelFitter(engine, matrix, data.categories)
        if engine == "discrete":  # it is judged on its own predictions, its posterior means
            fitter.stars = None
        plan = make_plan(fitter, Settings(scale_steps=len(data.scale.choices)), retune=True)
        self.model = replace(fitter.fit(plan.settings), trusted=plan.trusted)

    def rank(self, catalogue: Catalogue, trials: Sequence[Trial], count: int) -> list[Array]:
        rankings = rank(self.model, catalogue, [trial.seen for trial in trials], Query(count))
        return [ranking.items for ranking in rankings]

    def predict(self, trial: Trial, items: Array) -> Array:
        if isinstance(self.model.scorer, DiscreteScorer):
            return self.model.scorer.expect(trial.seen, items)
        if self.model.stars:
            return self.model.stars.forecast(trial.seen, items).expected
        return super().predict(trial, items)


OWN: dict[str, Builder] = {name: partial(Networks, name) for name in ENGINES}
OWN["popularity"] = Popularity
