"""The recipe for a model: group the items, learn a network for each group, and put them together.

`ModelFitter.fit` does it all in one process, for validation and `evaluate`. A site's run shares the
same parts out among its workers, and hands their results to the same `fit`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from recommender.engine.arrays import Array, map_in_threads
from recommender.engine.data.embeddings import learn_audiences
from recommender.engine.data.history import is_liked
from recommender.engine.data.log import EventLog
from recommender.engine.data.mapping import MappingTable
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.data.popularity import score_popularity
from recommender.engine.discrete.learning import DiscreteLearner
from recommender.engine.gaussian.learning import GaussianLearner
from recommender.engine.grouping import Group, group_items
from recommender.engine.model import Model
from recommender.engine.settings import Settings
from recommender.engine.stars.learning import learn_stars
from recommender.engine.stars.model import StarModel
from recommender.engine.trends import learn_trends, measure_repeat_rates

LEARNERS: dict[str, type[GaussianLearner | DiscreteLearner]] = {
    "gaussian": GaussianLearner,
    "discrete": DiscreteLearner,
}


class ModelFitter:
    """Fits models to one log. Assign `groups` or `stars` to reuse ones made earlier."""

    def __init__(self, engine: str, log: EventLog, categories: Sequence[Array]) -> None:
        self.engine, self.log, self.categories = engine, log, categories
        matrix = RatingMatrix.from_log(log)
        # The paper's states have no place for a view.
        self.matrix = matrix.had if engine == "discrete" else matrix
        self.learner = LEARNERS[engine](self.matrix)

    def find_groups(self) -> list[Group]:
        return group_items(self.matrix, self.categories)

    def learn_stars(self) -> StarModel | None:
        return learn_stars(self.matrix.had)

    def learn_networks(self, settings: Settings, positions: Sequence[int] = ()) -> Iterator[Any]:
        """Yield the networks of the groups at these positions, or else of all groups."""
        groups = [self.groups[position] for position in positions] or self.groups
        return map_in_threads(lambda members: self.learner.learn(members, settings), groups)

    def fit(self, settings: Settings, networks: Iterable[Any] | None = None) -> Model:
        """Return a model. Its networks are learned here, unless they are given."""
        if not self.groups:
            return self._without_networks
        scorer = self.learner.build_scorer(networks or self.learn_networks(settings), self.mapping)
        return replace(self._without_networks, scorer=scorer)

    def add_starters(self, model: Model) -> Model:
        """Add what a site needs to choose items for a new person to rate."""
        if not self.groups:
            return model
        informativeness = _score_informativeness(self.matrix.had)
        return replace(
            model, audiences=learn_audiences(self.matrix), informativeness=informativeness
        )

    @cached_property
    def groups(self) -> list[Array]:
        """The members of each network."""
        return [group.members for group in self.find_groups()]

    @cached_property
    def stars(self) -> StarModel | None:
        return self.learn_stars()

    @cached_property
    def mapping(self) -> MappingTable:
        return MappingTable.build(self.groups, self.matrix.item_count)

    @cached_property
    def _without_networks(self) -> Model:
        had = self.matrix.had
        return Model(
            score_popularity(had.items, had.levels, 1, had.item_count),
            self.mapping,
            stars=self.stars,
            trends=learn_trends(self.log),
            newest_time=float(np.fmax.reduce(self.log.times, initial=-np.inf)),
            repeat_rates=measure_repeat_rates(self.log),
        )


def _score_informativeness(matrix: RatingMatrix) -> Array:
    """An item's number of raters, times how evenly they split between liking it and not."""
    likes = np.bincount(matrix.items, is_liked(matrix.levels), matrix.item_count)
    usual_share = (likes.sum() + 1) / (len(matrix) + 1)
    shares = (likes + 5 * usual_share) / (matrix.counts + 5)
    return (matrix.counts * (0.1 + shares * (1 - shares)) * matrix.has_enough_raters).astype(
        np.float32
    )
