"""Put the steps of learning together."""

from collections.abc import Sequence
from typing import Any

from recommender.engine.arrays import Array
from recommender.engine.contract import Engine
from recommender.engine.fallback import score_popularity
from recommender.engine.grouping import group_items
from recommender.engine.mapping import MappingTable
from recommender.engine.matrix import RatingMatrix
from recommender.engine.model import Model
from recommender.engine.settings import Settings


def assemble(
    engine: Engine, networks: Sequence[Any], matrix: RatingMatrix, settings: Settings
) -> Model:
    return Model(
        popularity=score_popularity(matrix.items, matrix.levels, 1, matrix.item_count),
        mapping=MappingTable.build([network.members for network in networks], matrix.item_count),
        ranker=engine.compile_ranker(networks, matrix, settings) if networks else None,
    )


def fit(
    engine: Engine, matrix: RatingMatrix, categories: Sequence[Array], settings: Settings
) -> Model:
    """All that a training run does, in memory."""
    groups = group_items(matrix, categories)
    networks = [engine.learn_network(matrix, group.members, settings) for group in groups]
    return assemble(engine, networks, matrix, settings)
