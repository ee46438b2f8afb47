from dataclasses import dataclass

import numpy as np

from recommender.engine.arrays import Array, best_first
from recommender.engine.history import DISLIKED, History

# Evidence along the scale. A dislike counts against; anything better shows at least an interest.
EVIDENCE_LEVELS = np.array([0, 0.25, DISLIKED - 1e-6, DISLIKED, 1])
EVIDENCE_VALUES = np.array([-0.5, -0.05, 0, 0.7, 1])
LASTING_WEIGHT = 0.1  # what is left of a rating's weight however old it is


@dataclass(frozen=True)
class GaussianRanker:
    """All the networks in one linear map. Evidence x on item j adds to item i's score

    x · (weights[j, k], where targets[j, k] = i)  +  x · (tastes[j] · tastes[i]) · gains[i]
    """

    targets: Array  # (items, width)
    weights: Array  # (items, width), padded with 0
    tastes: Array  # (items, rank); the rank is 0 if they do not help
    gains: Array
    memory: float

    def rank(self, history: History, factors: Array, count: int) -> tuple[Array, Array]:
        """Return up to `count` items whose score times their factor is positive, and that."""
        evidence = self.weigh(history)
        against = evidence < 0
        scores = self._score(history.items[~against], evidence[~against])
        if len(disliked := history.items[against]):  # which only ever lower a score
            scores += np.minimum(self._score(disliked, evidence[against]), 0)
        scores *= factors
        best = best_first(scores, min(count, int(np.count_nonzero(scores > 0))))
        return best, scores[best]

    def explain(self, history: History, items: Array) -> Array:
        """Return (items, history): each rating's term in each item's score."""
        slots = np.full(len(self.targets), len(items), np.int32)  # a spare row takes the rest
        slots[items] = np.arange(len(items))
        found = slots.take(self.targets[history.items])
        rated, column = np.divmod(np.flatnonzero(found < len(items)), found.shape[1])
        terms = self.tastes[items] @ self.tastes[history.items].T * self.gains[items, None]
        np.add.at(terms, (found[rated, column], rated), self.weights[history.items[rated], column])
        return terms * self.weigh(history)

    def weigh(self, history: History) -> Array:
        """Each rating as evidence: signed by how good it is, and fading with its age."""
        signed = np.interp(np.fmin(history.levels, 1), EVIDENCE_LEVELS, EVIDENCE_VALUES)
        recency = np.exp(history.ages / -self.memory)
        return (signed * (LASTING_WEIGHT + recency)).astype(np.float32)

    def _score(self, items: Array, evidence: Array) -> Array:
        terms = self.weights.take(items, axis=0)
        terms *= evidence[:, None]
        scores = np.dot(self.tastes, evidence @ self.tastes.take(items, axis=0))
        scores *= self.gains
        np.add.at(scores, self.targets.take(items, axis=0).ravel(), terms.ravel())
        return scores
