"""What an engine provides. Export, grouping, storage and serving are shared."""

from collections.abc import Iterable
from typing import Any, Protocol

from recommender.engine.arrays import Array
from recommender.engine.discrete.network import DiscreteNetwork
from recommender.engine.discrete.ranker import DiscreteRanker
from recommender.engine.gaussian.network import GaussianNetwork
from recommender.engine.gaussian.ranker import GaussianRanker
from recommender.engine.mapping import MappingTable
from recommender.engine.matrix import RatingMatrix
from recommender.engine.settings import Settings

Network = GaussianNetwork | DiscreteNetwork
Ranker = GaussianRanker | DiscreteRanker


class Engine(Protocol):
    def learn_network(self, matrix: RatingMatrix, members: Array, settings: Settings) -> Network:
        """Learn the network of one group of items."""

    def compile_ranker(
        self,
        networks: Iterable[Any],
        mapping: MappingTable,
        matrix: RatingMatrix,
        settings: Settings,
    ) -> Ranker:
        """Put a model's networks into the form that answers quickly."""
