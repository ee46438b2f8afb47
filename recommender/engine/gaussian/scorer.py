from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.evidence import Observations
from recommender.engine.sparse import FEW_SUMS, SparseRows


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
        if len(people) > FEW_SUMS:
            starts = np.arange(len(self.weights) + 1, dtype=np.int32) * self.weights.shape[1]
            links = SparseRows(starts, self.targets.ravel(), self.weights.ravel())
            return links.add_up_each(
                [(self.rows[items], x) for items, x in people], len(self.gains)
            )
        scores = np.zeros((len(people), len(self.gains)), np.float32)
        for sums, (items, x) in zip(scores, people, strict=True):
            rows = self.rows.take(items)
            terms = self.weights.take(rows, axis=0)
            terms *= x[:, None]
            np.add.at(sums, self.targets.take(rows, axis=0).ravel(), terms.ravel())
        return scores

    def project(self, people: Sequence[Observations]) -> Array:
        """Return (people, items): how well each item fits each person's tastes."""
        own = [x @ self.look_up_tastes(items) for items, x in people]
        return np.array(own) @ self._gained_tastes

    def look_up_links(self, sources: Array, items: Array) -> Array:
        """Return (items, sources): the terms that `infer` sums, for evidence of 1."""
        places = np.full(len(self.gains), -1, np.int32)
        places[items] = np.arange(len(items))
        rows = self.rows.take(sources)
        found = places.take(self.targets.take(rows, axis=0))
        source, link = np.divmod(np.flatnonzero(found >= 0), found.shape[1])
        links = np.zeros((len(items), len(sources)), np.float32)
        np.add.at(links, (found[source, link], source), self.weights[rows[source], link])
        return links

    def compare_tastes(self, sources: Array, items: Array) -> Array:
        """Return (items, sources): the terms that `project` sums, for evidence of 1."""
        return self.look_up_tastes(items) @ self.look_up_tastes(sources).T * self.gains[items, None]

    def look_up_tastes(self, items: Array) -> Array:
        return self.tastes.take(items, axis=0).astype(np.float32)

    def measure_strongest(self, items: Array) -> Array:
        """Return the weight of each item's strongest link."""
        return self._strongest[self.rows[items]]

    @cached_property
    def _strongest(self) -> Array:
        return self.weights.max(axis=1)

    @cached_property
    def _gained_tastes(self) -> Array:
        """(rank, items): each item's tastes times its gain, which is the same for every person."""
        return np.multiply(self.tastes.T, self.gains, order="C")
