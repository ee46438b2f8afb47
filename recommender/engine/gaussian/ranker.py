from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.history import DISLIKED, History
from recommender.engine.leaders import best_under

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

    def rank(
        self, history: History, eligible: Array, count: int, discount: Callable[[Array], Array]
    ) -> tuple[Array, Array]:
        """Return up to `count` items whose discounted score is positive, and those scores.

        Dislikes and discounts only ever lower a score, so few items need them worked out.
        """
        evidence = self.weigh(history)
        (likes,), (dislikes,) = (evidence >= 0).nonzero(), (evidence < 0).nonzero()
        ceilings = self._score_all(history.items[likes], evidence[likes])
        ceilings *= eligible

        def settle(items: Array) -> Array:
            scores = ceilings[items]
            if len(dislikes):
                scores += np.minimum(
                    self._score(history.items[dislikes], evidence[dislikes], items), 0
                )
            return scores * discount(items)

        return best_under(ceilings, settle, count)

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

    @cached_property
    def _appeals(self) -> Array:
        """(rank, items), which is the quicker way round to multiply."""
        return np.multiply(self.tastes.T, self.gains, order="C")

    def _score_all(self, rated: Array, evidence: Array) -> Array:
        taste = evidence.dot(self.tastes.take(rated, axis=0))
        return self._add_links(rated, evidence, taste.dot(self._appeals))

    def _score(self, rated: Array, evidence: Array, items: Array) -> Array:
        taste = evidence.dot(self.tastes.take(rated, axis=0))
        linked = self._add_links(rated, evidence, np.zeros(len(self.gains), np.float32))
        # Row by row, so that a score's last digit does not depend on what else is asked for.
        return linked[items] + np.vecdot(self.tastes.take(items, axis=0), taste) * self.gains[items]

    def _add_links(self, rated: Array, evidence: Array, scores: Array) -> Array:
        terms = evidence[:, None] * self.weights.take(rated, axis=0)
        np.add.at(scores, self.targets.take(rated, axis=0).ravel(), terms.ravel())
        return scores
