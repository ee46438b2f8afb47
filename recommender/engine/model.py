"""Everything that training learns and that ranking needs."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.blend import Blend
from recommender.engine.content.similarity import Similarity
from recommender.engine.data.mapping import MappingTable
from recommender.engine.data.popularity import to_log_popularity
from recommender.engine.discrete.network import DiscreteNetwork
from recommender.engine.discrete.scorer import DiscreteScorer
from recommender.engine.gaussian.network import GaussianNetwork
from recommender.engine.gaussian.scorer import GaussianScorer
from recommender.engine.sparse import SparseRows
from recommender.engine.stars.model import StarModel

Network = GaussianNetwork | DiscreteNetwork
Scorer = GaussianScorer | DiscreteScorer


@dataclass(frozen=True)
class Trends:
    trend: Array  # for each item, what to add to its log popularity to forecast its next likes
    is_trending: Array
    youth: Array  # 0 for an item that is as old as the site, or that too few have had


@dataclass(frozen=True)
class Model:
    """A trained model. Its arrays have a row for each item that existed at the time."""

    popularity: Array
    mapping: MappingTable
    scorer: Scorer | None = None  # all the networks, ready to answer
    similarity: Similarity = field(default_factory=Similarity)  # by content
    expected_popularity: Array | None = None  # by content, of the items that no network holds
    term_lifts: Array | None = None  # likewise
    companions: SparseRows = field(default_factory=SparseRows)  # set only to list those
    stars: StarModel | None = None
    trends: Trends | None = None
    repeat_rates: Array | None = None
    newest_time: float = -math.inf  # of the rows that it was learned from
    blend: Blend = field(default_factory=Blend)
    trusted: bool = True  # if not, lists leave out the networks and the content
    # For choosing what to ask a new person about:
    informativeness: Array | None = None  # high if many rated the item, and they disagree
    audiences: Array | None = None  # (items, rank) unit vectors

    @classmethod
    def from_popularity(cls, popularity: Array) -> Self:
        """A model with no networks."""
        return cls(popularity, MappingTable.build([], len(popularity)))

    @property
    def item_count(self) -> int:
        return len(self.popularity)

    def find_rare(self, item_count: int) -> Array:
        """For each of a catalogue's items, whether too few had it for a network to hold it."""
        return np.append(self.mapping.is_unplaced, np.ones(item_count - self.item_count, bool))

    @cached_property
    def log_popularity(self) -> Array:
        return to_log_popularity(self.popularity)
