"""Choose the Gaussian engine's settings by coordinate ascent on the validation NDCG."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.gaussian.learning import GaussianLearner
from recommender.engine.gaussian.links import average_links
from recommender.engine.gaussian.network import Links
from recommender.engine.grouping import MAX_MEMBERS
from recommender.engine.selection.metrics import is_ahead
from recommender.engine.selection.validation import Validation
from recommender.engine.settings import Settings

GRID: dict[str, tuple[Any, ...]] = {
    "taste_weight": (0, 0.07, 0.25, 0.7, 2, 6),
    "taste_rank": (16, 128),
    "drift": (0, 0.25, 0.5, 1, 2),
    "recency_scale": (1, 2.5, 5, 12, 30),
    "like_exponent": (0, 0.3, 0.7),
    "popularity_exponent": (-0.3, -0.2, -0.1, 0, 0.1, 0.25, 0.5),
    "ridge": (2, 6, 17, 50, 150, 450),
    "context": (1000, 3000),
}
DEPTH = 30  # places scored, which is steadier than the ten that are reported
SPARSE = 15  # ratings an item, on average, below which the search starts from a weaker ridge
MARGIN = 1  # standard errors by which a value must win, so that noise seldom moves a setting
ROUNDS = 3
FEW_GROUPS = 60  # with more, a wider context would take too long to learn


def tune(validation: Validation, start: Settings) -> Settings:
    search, matrix = _Search(validation), validation.fitter.matrix
    is_sparse = len(matrix) < SPARSE * np.count_nonzero(matrix.counts)
    best = replace(start, ridge=17) if is_sparse else start
    for _ in range(ROUNDS):
        for name in search.list_relevant_settings():
            best = search.climb(best, name)
    return best


class _Search:
    def __init__(self, validation: Validation) -> None:
        self.validation, self.fitter = validation, validation.fitter
        self.score = cache(self._score)
        self.learn_links = lru_cache(3)(self._learn_links)

    def list_relevant_settings(self) -> list[str]:
        matrix, groups = self.fitter.matrix, self.fitter.groups
        applies = {
            "drift": matrix.has_dates,
            "recency_scale": matrix.has_dates,
            "like_exponent": matrix.has_values,
            "context": matrix.item_count > MAX_MEMBERS and len(groups) <= FEW_GROUPS,
        }
        return [name for name in GRID if applies.get(name, True)]

    def climb(self, settings: Settings, name: str) -> Settings:
        """Step through one setting's values while the score rises. Adopt those that clearly win."""
        current = settings
        while True:
            best = max(self._list_neighbours(current, name), key=lambda s: self.score(s).mean())
            if self.score(best).mean() <= self.score(current).mean():
                return settings
            current = best
            if is_ahead(self.score(current), self.score(settings), MARGIN):
                settings = current

    def _list_neighbours(self, settings: Settings, name: str) -> Iterator[Settings]:
        values = GRID[name]
        place = values.index(getattr(settings, name))
        for value in (*values[max(place - 1, 0) : place], *values[place + 1 : place + 2]):
            moved = replace(settings, **{name: value})
            # A stronger ridge favours popular items, which the exponent can undo.
            yield self.climb(moved, "popularity_exponent") if name == "ridge" else moved

    def _score(self, settings: Settings) -> Array:
        fitter = self.fitter
        assert isinstance(fitter.learner, GaussianLearner)
        links = self.learn_links(settings.ridge, settings.context)
        scorer = fitter.learner.weigh_links(links, settings)
        return self.validation.score(fitter.assemble(scorer, settings), DEPTH)

    def _learn_links(self, ridge: float, context: int) -> Links:
        networks = self.fitter.learn_networks(Settings(context=context, ridge=ridge))
        return average_links(networks, self.fitter.mapping, self.fitter.matrix.has_dates)
