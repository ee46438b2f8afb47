"""Judge a model on ratings that it has not seen, taken from the site's own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.fallback import Memberships, score_popularity
from recommender.engine.grouping import group_items
from recommender.engine.history import is_liked
from recommender.engine.holdout import LIST_LENGTH, Trial, count_from_newest, score_ndcg, split
from recommender.engine.leaders import best_first
from recommender.engine.mapping import MappingTable
from recommender.engine.matrix import RatingMatrix
from recommender.engine.model import Model
from recommender.engine.stars.learning import learn_stars
from recommender.engine.stars.model import StarModel

MIN_USERS = 100  # with fewer, a difference in scores is mostly noise
MAX_USERS = 4000
MAX_HELD_OUT = 50_000
MAX_RATINGS = 1_000_000  # a larger site is sampled
MAX_ITEMS = 25_000
DEPTH = 30  # places scored when choosing settings: steadier than the ten that are reported


@dataclass(frozen=True)
class Verdict:
    users: int
    ndcg: float
    popularity_ndcg: float
    worse_than_popularity: bool  # by over two standard errors


@dataclass(frozen=True)
class Validation:
    matrix: RatingMatrix  # without the held-out ratings
    groups: list[Array]
    memberships: Memberships
    stars: StarModel | None
    trials: list[Trial]

    @classmethod
    def prepare(cls, matrix: RatingMatrix, categories: Sequence[Array]) -> Self | None:
        """Return None for a site that is too small."""
        matrix, categories = _drop_unrated(_sample(matrix), categories)
        training, trials = split(matrix, _hold_out(matrix), MAX_USERS)
        if len(trials) < MIN_USERS:
            return None
        groups = [group.members for group in group_items(training, categories)]
        return cls(training, groups, Memberships.build(categories), learn_stars(training), trials)

    def popularity_model(self) -> Model:
        matrix = self.matrix
        popularity = score_popularity(matrix.items, matrix.levels, 1, matrix.item_count)
        return Model(popularity, MappingTable.build([], matrix.item_count), trusted=False)

    def score(self, model: Model, depth: int = DEPTH) -> Array:
        """Each user's NDCG."""
        hits = np.zeros((len(self.trials), depth), bool)
        eligible, wanted = np.ones(model.item_count, bool), np.zeros(model.item_count, bool)
        for row, trial in zip(hits, self.trials, strict=True):
            eligible[trial.seen.items], wanted[trial.liked] = False, True
            items = model.rank(trial.seen, eligible, self.memberships, depth).items
            row[: len(items)] = wanted[items]
            eligible[trial.seen.items], wanted[trial.liked] = True, False
        return score_ndcg(hits, np.array([len(trial.liked) for trial in self.trials]))

    def judge(self, model: Model) -> Verdict:
        ours, theirs = (self.score(m, LIST_LENGTH) for m in (model, self.popularity_model()))
        worse = is_ahead(theirs, ours, standard_errors=2)
        return Verdict(len(ours), float(ours.mean()), float(theirs.mean()), worse)


def is_ahead(scores: Array, others: Array, standard_errors: float) -> bool:
    """Compare two models' scores for the same users."""
    lead = scores - others
    return bool(lead.mean() > standard_errors * lead.std() / len(lead) ** 0.5)


def _sample(matrix: RatingMatrix) -> RatingMatrix:
    if np.count_nonzero(matrix.counts) > MAX_ITEMS:
        common = np.zeros(matrix.item_count, bool)
        common[best_first(matrix.counts, MAX_ITEMS)] = True
        matrix = matrix.select(common[matrix.items])
    if len(matrix) > MAX_RATINGS:
        drawn = np.random.default_rng(0).random(matrix.user_count) < MAX_RATINGS / len(matrix)
        matrix = matrix.select(drawn[matrix.users])
    return matrix


def _drop_unrated(
    matrix: RatingMatrix, categories: Sequence[Array]
) -> tuple[RatingMatrix, list[Array]]:
    """Renumber the items, so that arrays are only as long as the sample needs."""
    rated = matrix.counts > 0
    numbers = rated.cumsum(dtype=np.int32) - 1
    matrix = replace(matrix, items=numbers[matrix.items], item_count=int(rated.sum()))
    return matrix, [numbers[items[rated[items]]] for items in categories]


def _hold_out(matrix: RatingMatrix) -> Array:
    """A fifth of some users' ratings: the newest, and at most five, if they are dated.

    Undated ones are drawn independently. A fixed number from each basket would break up its
    pairs more often than chance, and make the networks look weaker than they are.
    """
    rng, lengths = np.random.default_rng(0), np.diff(matrix.starts)
    dated = np.bincount(matrix.users, matrix.places > 0, matrix.user_count) > 0
    quotas = np.where(dated, ((lengths + 2) // 5).clip(max=5), rng.binomial(lengths, 0.2))
    held = count_from_newest(matrix) <= np.where(quotas < lengths, quotas, 0)[matrix.users]
    users = rng.permutation(np.unique(matrix.users[held & is_liked(matrix.levels)]))[:MAX_USERS]
    return held & np.isin(matrix.users, users[quotas[users].cumsum() <= MAX_HELD_OUT])
