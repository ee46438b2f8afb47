from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recommender.engine.arrays import Array, find_floor
from recommender.engine.history import DISLIKED, History

# Evidence along the scale. A dislike counts against; anything better shows at least an interest.
EVIDENCE_LEVELS = np.array([0, 0.25, DISLIKED - 1e-6, DISLIKED, 1])
EVIDENCE_VALUES = np.array([-0.5, -0.05, 0, 0.7, 1])
LASTING_WEIGHT = 0.1  # what is left of a rating's weight however old it is
SHORTLIST = 5  # candidates for each place in a list
LEAST_SCORE = 1e-30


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

        A discount is at most 1, so it is worked out only for a shortlist.
        """
        ceilings = self._score(history)
        ceilings *= eligible
        floor = find_floor(ceilings, SHORTLIST * count)
        while True:
            (items,) = (ceilings >= max(floor, LEAST_SCORE)).nonzero()
            scores = ceilings[items] * discount(items)
            best = (-scores).argsort(kind="stable")[:count]
            if floor <= LEAST_SCORE or scores[best[-1]] >= floor:
                return items[best], scores[best]
            floor = scores[best[-1]]  # whatever could still beat that is on the next shortlist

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

    def _score(self, history: History) -> Array:
        """Dislikes are summed in a second row, because they only ever lower a score."""
        evidence = self.weigh(history)
        targets = self.targets.take(history.items, axis=0)
        terms = self.weights.take(history.items, axis=0)
        terms *= evidence[:, None]
        (against,) = (evidence < 0).nonzero()
        sides = evidence[None]
        if len(against):
            targets[against] += len(self.targets)
            sides = np.array([np.maximum(evidence, 0), np.minimum(evidence, 0)])
        sums = sides.dot(self.tastes.take(history.items, axis=0)).dot(self._appeals)
        np.add.at(sums.ravel(), targets.ravel(), terms.ravel())
        if len(against):
            sums[0] += sums[1].clip(max=0, out=sums[1])
        return sums[0]
