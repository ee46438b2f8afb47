from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.evidence import Observations


@dataclass(frozen=True)
class GaussianScorer:
    """All the networks as one linear map, and the broad tastes as another.

    Evidence x on item j adds x · weights[rows[j], k] to the posterior of item targets[rows[j], k],
    and x · (tastes[j] · tastes[i]) · gains[i] to the taste for item i. Both are scaled so that a
    typical like moves a typical item by about the same amount on every site.
    """

    rows: Array  # (items,); those that no network holds share a row of padding
    targets: Array  # (rows, width)
    weights: Array  # (rows, width), padded with 0
    tastes: Array  # (items, rank) embeddings, in half precision since they are most of a model
    gains: Array  # (items,)

    def infer(self, people: Sequence[Observations]) -> Array:
        """Return (people, items) posterior means."""
        scores = np.zeros((len(people), len(self.gains)), np.float32)
        for sums, (items, x) in zip(scores, people, strict=True):
            rows = self.rows.take(items)
            terms = self.weights.take(rows, axis=0)
            terms *= x[:, None]
            np.add.at(sums, self.targets.take(rows, axis=0).ravel(), terms.ravel())
        return scores

    def project(self, people: Sequence[Observations]) -> Array:
        """Return (people, items): how well each item fits each person's tastes."""
        own = np.array([x @ self._tastes.take(items, axis=0) for items, x in people])
        return own @ self._tastes.T * self.gains

    def look_up_links(self, sources: Array, items: Array) -> Array:
        """Return (items, sources): the terms that `infer` sums, for evidence of 1."""
        rows, shape = self.rows.take(sources), (len(items), len(sources))
        targets = self.targets.take(rows, axis=0)
        places = np.full(len(self.gains), -1)
        places[items] = np.arange(len(items))
        found = np.flatnonzero((places >= 0).take(targets))
        cells = places.take(targets.take(found)) * len(sources) + found // targets.shape[1]
        weights = self.weights.take(rows, axis=0).take(found)
        return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)

    def compare_tastes(self, sources: Array, items: Array) -> tuple[Array, Array]:
        """Return two (items, sources) arrays.

        They are the terms that `project` sums, for evidence of 1, and the tastes' cosines.
        """
        tastes = [self._tastes.take(chosen, axis=0) for chosen in (items, sources)]
        products = tastes[0] @ tastes[1].T
        lengths = np.sqrt(np.outer(*(np.vecdot(own, own) for own in tastes)))
        return products * self.gains[items, None], products / np.maximum(lengths, 1e-30)

    def measure_strongest(self, items: Array) -> Array:
        """Return the weight of each item's strongest link."""
        return self._strongest[self.rows[items]]

    @cached_property
    def _strongest(self) -> Array:
        return self.weights.max(axis=1)

    @cached_property
    def _tastes(self) -> Array:
        return self.tastes.astype(np.float32, order="C")
