"""Links between items that are alike. A like of item j adds x · links[j, i] to item i.

    links[j, i] = SCALE · K[j, i] / √(d[j] · d[i])

K is the squared cosine of two items' vectors, kept only between near neighbours, and the density d
is 1 plus an item's sum of K. Dividing by it stops forty colours of one mug from outvoting all else.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.content.terms import DEFAULT_SHARES, Terms, Vocabulary, vectorise
from recommender.engine.data.evidence import Observations
from recommender.engine.sparse import SparseRows

SCALE = 20
NEIGHBOURS = 32  # that an item chooses. Others choose it too.
MIN_COSINE = 0.1
INDEXED_TERMS = 12  # an item's heaviest, by which a newer item can find it
INDEXED_ITEMS = 40  # for each term


@dataclass(frozen=True, eq=False)
class Similarity:
    links: SparseRows = field(default_factory=SparseRows)
    densities: Array = field(default_factory=lambda: np.empty(0, np.float32))
    # For placing newer items:
    shares: Array = field(default_factory=DEFAULT_SHARES.copy)  # of each Part
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    index: SparseRows = field(default_factory=SparseRows)  # (terms, items)
    newer_links: SparseRows = field(default_factory=SparseRows)

    def __bool__(self) -> bool:
        return bool(len(self.links) or len(self.newer_links))

    def infer(self, people: Sequence[Observations], item_count: int) -> Array:
        """Given each person's items and the evidence x on them, return (people, items) sums."""
        scores = self.links.add_up_each(people, item_count)
        if self.newer_links:
            scores += self.newer_links.add_up_each(people, item_count)
        return scores

    def look_up(self, sources: Array, items: Array) -> Array:
        """Return (items, sources): the terms that `infer` sums, for evidence of 1."""
        # Links are symmetric, and a list has fewer items than a history.
        links = self.links.look_up(items, sources)
        return links + self.newer_links.look_up(items, sources) if self.newer_links else links

    def add_newer(self, terms: Terms, item_count: int) -> Self:
        """Link items that are newer than the model to one another, and roughly to the rest."""
        vectors, vocabulary = vectorise(terms, self.shares, self.vocabulary)
        older, own = self.index.take(self.vocabulary.locate(vocabulary.keys)), build_index(vectors)
        entries = map(np.append, older, (own.rows, own.columns, own.values), strict=True)
        cosines = vectors.multiply(SparseRows.build(*entries))
        cosines = cosines.select((cosines.values >= MIN_COSINE) & (cosines.rows != cosines.columns))
        cosines = cosines.keep_largest(NEIGHBOURS)
        densities = np.pad(self.densities, (0, item_count - len(self.densities)), constant_values=1)
        links, _ = to_links(replace(cosines, values=cosines.values**2), densities)
        return replace(self, newer_links=links)


def to_links(kernel: SparseRows, densities: Array) -> tuple[SparseRows, Array]:
    """From each item's neighbours in K, return links both ways, and the densities with K added."""
    ends = np.array([kernel.rows, kernel.columns], np.int64)
    _, firsts = np.unique(ends.min(axis=0) << 32 | ends.max(axis=0), return_index=True)
    ends, values = ends[:, firsts], np.tile(kernel.values[firsts], 2)
    sources, targets = ends.ravel(), ends[::-1].ravel()
    densities = (densities + np.bincount(sources, values, len(densities))).astype(np.float32)
    weights = SCALE * values / np.sqrt(densities[sources] * densities[targets])
    return SparseRows.build(sources, targets, weights), densities


def build_index(vectors: SparseRows) -> SparseRows:
    """Return (terms, items): for each term, some of the items in which it weighs most."""
    return vectors.keep_largest(INDEXED_TERMS).transposed.keep_largest(INDEXED_ITEMS)
