from dataclasses import dataclass

import numpy as np

from recommender.engine.arrays import Array, best_first
from recommender.engine.history import UNDATED, History, to_strengths

NEUTRAL_STRENGTH = 0.3  # a rating below this counts against similar items
LASTING_WEIGHT = 0.1  # what is left of a rating's weight however old it is


@dataclass(frozen=True)
class GaussianRanker:
    """All the networks, averaged: score[targets[j, k]] += evidence_j · weights[j, k]."""

    targets: Array  # (items, width)
    weights: Array  # (items, width), padded with 0
    memory: float

    def rank(self, history: History, eligible: Array, count: int) -> tuple[Array, Array]:
        """Return up to `count` eligible items with a positive score, and their scores."""
        terms = self.weights[history.items] * self.weigh(history)[:, None]
        scores = np.bincount(self.targets[history.items].ravel(), terms.ravel(), len(eligible))
        candidates = np.flatnonzero(eligible & (scores > 0))
        best = candidates[best_first(scores[candidates], count)]
        return best, scores[best]

    def explain(self, history: History, items: Array) -> Array:
        """Return (items, history): the terms whose sum is each item's score."""
        slots = np.full(len(self.targets), -1)
        slots[items] = np.arange(len(items))
        found = slots[self.targets[history.items]]
        rated, column = np.nonzero(found >= 0)
        terms = np.zeros((len(items), len(history)))
        np.add.at(terms, (found[rated, column], rated), self.weights[history.items[rated], column])
        return terms * self.weigh(history)

    def weigh(self, history: History) -> Array:
        """Each rating as evidence: signed by how good it is, and fading with its age."""
        signed = (to_strengths(history.levels) - NEUTRAL_STRENGTH) / (1 - NEUTRAL_STRENGTH)
        recency = np.where(history.places == UNDATED, 0, np.exp(-history.places / self.memory))
        return signed * (LASTING_WEIGHT + recency)
