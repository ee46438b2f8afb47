from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recommender.engine.arrays import Array

Observations = tuple[Array, Array]  # items, and the evidence x on each


@dataclass(frozen=True)
class GaussianScorer:
    """All the networks as one linear map, and the broad tastes as another.

    Evidence x on item j adds x · weights[j, k] to the posterior of item targets[j, k], and
    x · (tastes[j] · tastes[i]) · gains[i] to the taste for item i. Both are scaled so that a
    typical like moves a typical item by about the same amount on every site.
    """

    targets: Array  # (items, width)
    weights: Array  # (items, width), padded with 0
    tastes: Array  # (items, rank) embeddings
    gains: Array  # (items,)

    def infer(self, people: Sequence[Observations]) -> Array:
        """Return (people, items) posterior means."""
        scores = np.zeros((len(people), len(self.gains)), np.float32)
        for row, (items, x) in zip(scores, people, strict=True):
            terms = x[:, None] * self.weights.take(items, axis=0)
            np.add.at(row, self.targets.take(items, axis=0).ravel(), terms.ravel())
        return scores

    def project(self, people: Sequence[Observations]) -> Array:
        """Return (people, items): how well each item fits each person's tastes."""
        return np.array([x @ self.tastes[items] for items, x in people]) @ self._gained_tastes

    def look_up_links(self, sources: Array, items: Array) -> Array:
        """Return (items, sources): the terms that `infer` sums, for evidence of 1."""
        places = np.full(len(self.targets), -1, np.int32)
        places[items] = np.arange(len(items))
        found = places.take(self.targets[sources])
        source, link = np.nonzero(found >= 0)
        links = np.zeros((len(items), len(sources)), np.float32)
        np.add.at(links, (found[source, link], source), self.weights[sources[source], link])
        return links

    def compare_tastes(self, sources: Array, items: Array) -> Array:
        """Return (items, sources): the terms that `project` sums, for evidence of 1."""
        return self.tastes[items] @ self.tastes[sources].T * self.gains[items, None]

    @cached_property
    def _gained_tastes(self) -> Array:
        """(rank, items): each item's tastes times its gain, which is the same for every person."""
        return np.multiply(self.tastes.T, self.gains, order="C")
