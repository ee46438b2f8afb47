"""The recipe for a model: group the items, learn a network for each group, and put them together.

`ModelFitter.fit` does it all in one process, for validation and `evaluate`. A site's run shares the
same parts out among its workers, and hands their results to the same `fit`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from recommender.engine.arrays import Array, map_in_threads, run_together
from recommender.engine.content.interest import measure_term_lifts
from recommender.engine.content.learning import TASTE_RANK, Content
from recommender.engine.data.embeddings import learn_audiences
from recommender.engine.data.history import is_liked
from recommender.engine.data.log import EventLog
from recommender.engine.data.mapping import MappingTable
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.data.popularity import score_popularity, to_log_popularity
from recommender.engine.discrete.learning import DiscreteLearner
from recommender.engine.gaussian.learning import GaussianLearner
from recommender.engine.gaussian.scorer import GaussianScorer
from recommender.engine.grouping import Group, group_items
from recommender.engine.model import Model, Scorer
from recommender.engine.settings import Settings
from recommender.engine.stars.learning import learn_stars
from recommender.engine.stars.model import StarModel
from recommender.engine.trends import learn_trends, measure_repeat_rates

LARGE_LOG = 3_000_000  # rows, past which doing two things at once takes too much memory
LEARNERS: dict[str, type[GaussianLearner | DiscreteLearner]] = {
    "gaussian": GaussianLearner,
    "discrete": DiscreteLearner,
}


class ModelFitter:
    """Fits models to one log. Assign `groups` or `stars` to reuse ones made earlier."""

    def __init__(
        self,
        engine: str,
        log: EventLog,
        categories: Sequence[Array],
        content: Content | None = None,
        is_rough: bool = False,
    ) -> None:
        self.engine, self.log, self.categories = engine, log, categories
        self.content, self.is_rough = content or Content(), is_rough
        matrix = RatingMatrix.from_log(log)
        # The paper's states have no place for a view.
        self.matrix = matrix.had if engine == "discrete" else matrix
        self.learner = LEARNERS[engine](self.matrix)
        self._tastes: tuple[Array, Array] | None = None

    def with_log(self, log: EventLog) -> ModelFitter:
        """Return a fitter for validating on some of the rows."""
        return ModelFitter(self.engine, log, self.categories, self.content, is_rough=True)

    def find_groups(self) -> list[Group]:
        return group_items(self.matrix, self.categories)

    def learn_stars(self) -> StarModel | None:
        return learn_stars(self.matrix.had, self.is_rough)

    def learn_networks(self, settings: Settings, positions: Sequence[int] = ()) -> Iterator[Any]:
        """Yield the networks of the groups at these positions, or else of all groups."""
        groups = [self.groups[position] for position in positions] or self.groups
        return map_in_threads(lambda members: self.learner.learn(members, settings), groups)

    def fit(self, settings: Settings, networks: Iterable[Any] | None = None) -> Model:
        """Return a model. Its networks are learned here, unless they are given."""
        if not self.groups:
            return self._without_networks
        networks = self.learn_networks(settings) if networks is None else networks
        if len(self.log) > LARGE_LOG:
            return replace(self._without_networks, scorer=self._build_scorer(networks))
        scorer, rest = run_together(
            lambda: self._build_scorer(networks), lambda: self._without_networks
        )
        return replace(rest, scorer=scorer)

    def forget_statistics(self) -> None:
        """Free what only learning more networks would need."""
        self.learner = LEARNERS[self.engine](self.matrix)

    def add_starters(self, model: Model) -> Model:
        """Add what a site needs to choose items for a new person to rate."""
        if not self.groups:
            return model
        audiences = learn_audiences(self.matrix).astype(np.float16)
        informativeness = _score_informativeness(self.matrix.had)
        return replace(model, audiences=audiences, informativeness=informativeness)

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
        had, vectors = self.matrix.had, self.content.vectors
        popularity = score_popularity(had.items, had.levels, 1, had.item_count)
        return Model(
            popularity,
            self.mapping,
            similarity=self.content.similarity,
            expected_popularity=self._predict_popularity(popularity) if self._can_predict else None,
            term_lifts=measure_term_lifts(vectors, had) if vectors else None,
            stars=self.stars,
            trends=learn_trends(self.log),
            newest_time=float(np.fmax.reduce(self.log.times, initial=-np.inf)),
            repeat_rates=measure_repeat_rates(self.log),
        )

    @cached_property
    def _placed(self) -> Array:
        """The items that networks hold, the most rated first."""
        return self.matrix.by_popularity(np.flatnonzero(~self.mapping.is_unplaced))

    @property
    def _can_predict(self) -> bool:
        return bool(self.content.vectors) and 0 < len(self._placed) < self.matrix.item_count

    def _build_scorer(self, networks: Iterable[Any]) -> Scorer:
        scorer = self.learner.build_scorer(networks, self.mapping)
        if isinstance(scorer, GaussianScorer) and self._can_predict:
            # Settings do not change the tastes, so one prediction serves every fit.
            tastes, gains = self._tastes = self._tastes or self._predict_tastes(scorer)
            return replace(scorer, tastes=tastes, gains=gains)
        return scorer

    def _predict_popularity(self, popularity: Array) -> Array:
        logs = to_log_popularity(popularity[self._placed, None])
        predicted = self.content.predict(self._placed, logs - logs.mean(), len(popularity))
        return predicted[:, 0] * self.mapping.is_unplaced

    def _predict_tastes(self, scorer: GaussianScorer) -> tuple[Array, Array]:
        """Give the items that no network holds the broadest tastes that their terms predict."""
        rare, tastes, gains = self.mapping.is_unplaced, scorer.tastes.copy(), scorer.gains.copy()
        gains[rare] = gains[self._placed].mean()
        known = tastes[self._placed, :TASTE_RANK] * gains[self._placed, None]
        predicted = self.content.predict(self._placed, known, len(tastes))
        tastes[rare, :TASTE_RANK] = predicted[rare] / gains[rare, None]
        return tastes, gains


def _score_informativeness(matrix: RatingMatrix) -> Array:
    """An item's number of raters, times how evenly they split between liking it and not."""
    likes = np.bincount(matrix.items, is_liked(matrix.levels), matrix.item_count)
    usual_share = (likes.sum() + 1) / (len(matrix) + 1)
    shares = (likes + 5 * usual_share) / (matrix.counts + 5)
    return (matrix.counts * (0.1 + shares * (1 - shares)) * matrix.has_enough_raters).astype(
        np.float32
    )
