"""Put the steps of learning together."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from recommender.engine import THREADS
from recommender.engine.contract import Engine
from recommender.engine.fallback import score_popularity
from recommender.engine.grouping import Group
from recommender.engine.mapping import MappingTable
from recommender.engine.matrix import RatingMatrix
from recommender.engine.model import Model
from recommender.engine.settings import Settings
from recommender.engine.stars import StarModel


def learn_networks(
    engine: Engine, matrix: RatingMatrix, groups: Sequence[Group], settings: Settings
) -> list[Any]:
    """What a run's tasks do between them, here in one process. The kernels release the GIL."""
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(lambda g: engine.learn_network(matrix, g.members, settings), groups))


def assemble(
    engine: Engine,
    networks: Sequence[Any],
    stars: StarModel | None,
    matrix: RatingMatrix,
    settings: Settings,
) -> Model:
    return Model(
        popularity=score_popularity(matrix.items, matrix.levels, 1, matrix.item_count),
        mapping=MappingTable.build([network.members for network in networks], matrix.item_count),
        ranker=engine.compile_ranker(networks, matrix, settings) if networks else None,
        stars=stars,
        liking=settings.liking,
    )
