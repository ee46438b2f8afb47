"""A trained model, and the ranked list that it gives for a history."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.contract import Ranker
from recommender.engine.fallback import Memberships, score_fallback
from recommender.engine.history import DISLIKED, History
from recommender.engine.leaders import best_first
from recommender.engine.mapping import MappingTable
from recommender.engine.stars.model import StarModel
from recommender.engine.starters import Starters

MAX_REASONS = 3
MIN_REASON = 0.2  # of the strongest; anything less is more noise than explanation


class Ranking(NamedTuple):
    items: Array
    scores: Array
    sources: list[str]  # "network", then the fallbacks: "category" or "popular"

    def skip(self, places: int) -> "Ranking":
        return Ranking(self.items[places:], self.scores[places:], self.sources[places:])


@dataclass(frozen=True)
class Model:
    """Items from `item_count` up are newer than the model; only the fallback reaches them."""

    popularity: Array
    mapping: MappingTable
    ranker: Ranker | None = None
    trusted: bool = True  # if not, popularity alone ranks
    stars: StarModel | None = None
    liking: float = 0  # the power of the probability of liking that multiplies each score
    starters: Starters | None = None

    @property
    def item_count(self) -> int:
        return len(self.popularity)

    def rank(
        self, history: History, eligible: Array, memberships: Memberships, count: int
    ) -> Ranking:
        """Return the best `count` eligible items, or all of them if there are fewer."""
        items, scores = np.empty(0, int), np.empty(0)
        history = history if self.trusted else history.select(slice(0))
        known = self._keep_known(history)
        if self.ranker and len(known):
            discount = partial(self._weigh_liking, history)
            items, scores = self.ranker.rank(known, eligible[: self.item_count], count, discount)
        sources = ["network"] * len(items)
        if len(items) == count:
            return Ranking(items, scores, sources)
        left = eligible.copy()
        left[items] = False
        left = np.flatnonzero(left)
        affinity = memberships.affinity(history, len(eligible))
        popularity = np.pad(self.popularity, (0, len(eligible) - self.item_count))
        # Scaled to stay below the networks' last score, so that scores fall down the list.
        fill = score_fallback(popularity, affinity) * (scores[-1] if len(items) else 1)
        best = left[best_first(fill[left], count - len(items))]
        sources += np.where(affinity[best] > 0, "category", "popular").tolist()
        return Ranking(np.append(items, best), np.append(scores, fill[best]), sources)

    def explain(
        self, history: History, items: Array, against: bool = False
    ) -> list[list[tuple[int, float]]]:
        """For each item, the ratings that raised its score most, or the dislikes that lowered it.

        A dislike is never a reason for an item.
        """
        if not self.ranker or not len(items):
            return [[] for _ in items]
        known = self._keep_known(history)
        disliked = known.levels < DISLIKED
        effects = self.ranker.explain(known, items) * (-1 * disliked if against else ~disliked)
        effects *= self._weigh_liking(history, items)[:, None]
        best = np.argsort(-effects, axis=1)[:, :MAX_REASONS]
        rated, amounts = known.items[best], np.take_along_axis(effects, best, axis=1)
        amounts *= amounts >= MIN_REASON * amounts[:, :1].clip(0)
        return [
            [(item, amount) for item, amount in zip(*row, strict=True) if amount > 0]
            for row in zip(rated.tolist(), amounts.tolist(), strict=True)
        ]

    def _weigh_liking(self, history: History, items: Array) -> Array:
        """The networks say what a person would choose; the stars, whether they would enjoy it."""
        if not self.stars or not self.liking:
            return np.ones(len(items))
        return self.stars.guess_liking(history, items) ** self.liking

    def _keep_known(self, history: History) -> History:
        known = history.items < self.item_count
        return history if known.all() else history.select(known)
