"""Judge a model on ratings that it has not seen, taken from the site's own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recommender.engine.arrays import Array, to_mask, top_k
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.data.history import is_liked
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.fitting import ModelFitter
from recommender.engine.model import Model
from recommender.engine.ranking.filters import Query
from recommender.engine.ranking.pipeline import rank
from recommender.engine.selection.metrics import score_ndcg
from recommender.engine.selection.splits import Trial, count_from_newest, split

MIN_USERS = 100  # with fewer, a difference in scores is mostly noise
MAX_USERS = 4000
MAX_HELD_OUT = 50_000
MAX_RATINGS = 1_000_000  # a larger site is sampled
MAX_ITEMS = 25_000


@dataclass(frozen=True)
class Validation:
    fitter: ModelFitter  # without the held-out ratings
    catalogue: Catalogue
    trials: list[Trial]

    @classmethod
    def prepare(cls, whole: ModelFitter) -> Self | None:
        """Return None for a site that is too small."""
        matrix, categories = _drop_unrated(_sample(whole.matrix), whole.categories)
        rest, trials = split(matrix, _hold_out(matrix), MAX_USERS)
        if len(trials) < MIN_USERS:
            return None
        catalogue = Catalogue.build(categories, matrix.item_count)
        return cls(ModelFitter(whole.engine, rest, categories), catalogue, trials)

    def score(self, model: Model, length: int) -> Array:
        """Return each person's NDCG for lists of this length."""
        rankings = rank(model, self.catalogue, [trial.seen for trial in self.trials], Query(length))
        liked = [trial.liked for trial in self.trials]
        return score_ndcg([ranking.items for ranking in rankings], liked, length)


def _sample(matrix: RatingMatrix) -> RatingMatrix:
    """Keep the most rated items and a random sample of the users, within the limits."""
    if np.count_nonzero(matrix.counts) > MAX_ITEMS:
        common = to_mask(top_k(matrix.counts, MAX_ITEMS), matrix.item_count)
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
    """Mask a fifth of some users' ratings: the newest, and at most five, if they are dated.

    Undated ones are drawn independently. A fixed number from each basket would break up its
    pairs more often than chance, and make the networks look weaker than they are.
    """
    rng, lengths = np.random.default_rng(0), np.diff(matrix.starts)
    dated = np.bincount(matrix.users, matrix.places > 0, matrix.user_count) > 0
    quotas = np.where(dated, ((lengths + 2) // 5).clip(max=5), rng.binomial(lengths, 0.2))
    held = count_from_newest(matrix) <= np.where(quotas < lengths, quotas, 0)[matrix.users]
    users = rng.permutation(np.unique(matrix.users[held & is_liked(matrix.levels)]))[:MAX_USERS]
    return held & np.isin(matrix.users, users[quotas[users].cumsum() <= MAX_HELD_OUT])
