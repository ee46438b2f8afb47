from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recommender.engine.arrays import Array, slice_up
from recommender.engine.data.history import History, to_evidence

LASTING_WEIGHT = 0.1  # what is left of a rating's weight however old it is
RATINGS_AT_A_TIME = 2000  # bounds the memory that a very long history takes


@dataclass(frozen=True)
class GaussianScorer:
    """All the networks as one linear map. Evidence x on item j adds to item i's score

    x · (weights[j, k], where targets[j, k] = i)  +  x · (tastes[j] · tastes[i]) · gains[i]
    """

    targets: Array  # (items, width)
    weights: Array  # (items, width), padded with 0
    tastes: Array  # (items, rank) embeddings; the rank is 0 if they do not help
    gains: Array  # (items,)
    recency_scale: float

    def score(self, histories: Sequence[History], eligible: Array, count: int) -> Array:
        """Return (people, items) scores. A person's dislikes, taken together, only lower them."""
        evidence = [(history.items, self.weigh(history)) for history in histories]
        scores = self._apply([(items[x > 0], x[x > 0]) for items, x in evidence])
        dislikes = [(items[x < 0], x[x < 0]) for items, x in evidence]
        critics = [person for person, (items, _) in enumerate(dislikes) if len(items)]
        if critics:  # the people who have any dislikes; in a shop, nobody
            for person, row in zip(
                critics, self._apply([dislikes[n] for n in critics]), strict=True
            ):
                scores[person] += np.minimum(row, 0)
        return scores

    def explain(self, history: History, items: Array) -> Array:
        """Return (items, ratings): each rating's term in each item's score."""
        effects = self.tastes[items] @ self.tastes[history.items].T * self.gains[items, None]
        places = np.full(len(self.targets), -1, np.int32)
        places[items] = np.arange(len(items))
        for part in slice_up(len(history), RATINGS_AT_A_TIME):
            rated = history.items[part]
            found = places.take(self.targets[rated])
            rating, link = np.nonzero(found >= 0)
            weights = self.weights[rated[rating], link]
            np.add.at(effects[:, part], (found[rating, link], rating), weights)
        return effects * self.weigh(history)

    def weigh(self, history: History) -> Array:
        """Return each rating as evidence: negative for a dislike, and decaying with its age."""
        recency = np.exp(history.ages / -self.recency_scale)
        return (to_evidence(history.levels) * (LASTING_WEIGHT + recency)).astype(np.float32)

    @cached_property
    def _gained_tastes(self) -> Array:
        """(rank, items): each item's tastes times its gain, which is the same for every person."""
        return np.multiply(self.tastes.T, self.gains, order="C")

    def _apply(self, evidence: Sequence[tuple[Array, Array]]) -> Array:
        """Apply the linear map to each person's rated items and the evidence on them."""
        scores = np.array([x @ self.tastes[items] for items, x in evidence]) @ self._gained_tastes
        for row, (items, x) in zip(scores, evidence, strict=True):
            for part in slice_up(len(items), RATINGS_AT_A_TIME):
                terms = x[part, None] * self.weights.take(items[part], axis=0)
                np.add.at(row, self.targets.take(items[part], axis=0).ravel(), terms.ravel())
        return scores
