"""Choose the settings that rank a site's held-out ratings best."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from recommender.engine import load_engine
from recommender.engine.arrays import Array
from recommender.engine.fitting import learn_networks
from recommender.engine.gaussian.averaging import average_links
from recommender.engine.gaussian.learning import mix
from recommender.engine.gaussian.network import Links
from recommender.engine.grouping import MAX_MEMBERS
from recommender.engine.mapping import MappingTable
from recommender.engine.settings import Settings
from recommender.engine.tastes import learn_tastes
from recommender.engine.validation import Validation, is_ahead

LADDERS: dict[str, tuple[Any, ...]] = {
    "taste_weight": (0, 0.07, 0.25, 0.7, 2, 6),
    "taste_rank": (16, 128),
    "drift": (0, 0.25, 0.5, 1, 2),
    "memory": (1, 2.5, 5, 12, 30),
    "liking": (0, 0.3, 0.7),
    "fame": (-0.3, -0.2, -0.1, 0, 0.1, 0.25, 0.5),
    "ridge": (2, 6, 17, 50, 150, 450),
    "context": (1000, 3000),
}
SPARSE = 15  # ratings an item, on average, below which the search starts from a weaker ridge
MARGIN = 1  # standard errors by which a value must win, so that noise seldom moves a setting
ROUNDS = 3
FEW_GROUPS = 60  # with more, a wider context would take too long to learn


def tune(validation: Validation, start: Settings) -> Settings:
    search = _Search(validation)
    if len(search.matrix) < SPARSE * np.count_nonzero(search.matrix.counts):
        start = replace(start, ridge=17)
    best = start
    for _ in range(ROUNDS):
        for name in search.list_names():
            best = search.climb(best, name)
    return best


class _Search:
    def __init__(self, validation: Validation) -> None:
        self.validation, self.matrix = validation, validation.matrix
        self.base = replace(validation.popularity_model(), trusted=True, stars=validation.stars)
        self.score = cache(self._score)
        self.learn_links = lru_cache(3)(self._learn_links)
        self.learn_tastes = cache(lambda rank: learn_tastes(self.matrix, rank))

    def list_names(self) -> list[str]:
        matrix, groups = self.matrix, self.validation.groups
        applies = {
            "drift": matrix.has_dates,
            "memory": matrix.has_dates,
            "liking": matrix.has_values,
            "context": matrix.item_count > MAX_MEMBERS and len(groups) <= FEW_GROUPS,
        }
        return [name for name in LADDERS if applies.get(name, True)]

    def climb(self, settings: Settings, name: str) -> Settings:
        """Scout along one setting's ladder while steps help, and follow once the lead is clear."""
        scout = settings
        while True:
            best = max(self._step(scout, name), key=lambda other: self.score(other).mean())
            if self.score(best).mean() <= self.score(scout).mean():
                return settings
            scout = best
            if is_ahead(self.score(scout), self.score(settings), MARGIN):
                settings = scout

    def _step(self, settings: Settings, name: str) -> Iterator[Settings]:
        ladder = LADDERS[name]
        rung = ladder.index(getattr(settings, name))
        for value in (*ladder[max(rung - 1, 0) : rung], *ladder[rung + 1 : rung + 2]):
            moved = replace(settings, **{name: value})
            if name == "ridge":  # a stronger ridge favours famous items, which `fame` can undo
                yield self.climb(moved, "fame")
            else:
                yield moved

    def _score(self, settings: Settings) -> Array:
        tastes = self.learn_tastes(settings.taste_rank) if settings.taste_weight else None
        links = self.learn_links(settings.ridge, settings.context)
        ranker = mix(links, tastes, self.matrix, settings)
        return self.validation.score(replace(self.base, ranker=ranker, liking=settings.liking))

    def _learn_links(self, ridge: float, context: int) -> Links:
        groups, settings = self.validation.groups, Settings(context=context, ridge=ridge)
        networks = learn_networks(load_engine("gaussian"), self.matrix, groups, settings)
        mapping = MappingTable.build(groups, self.matrix.item_count)
        return average_links(networks, mapping, self.matrix.has_dates)
