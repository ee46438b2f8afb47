"""Put the steps of learning together."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from recommender.engine import THREADS
from recommender.engine.arrays import Array
from recommender.engine.contract import Engine
from recommender.engine.fallback import score_popularity
from recommender.engine.mapping import MappingTable
from recommender.engine.matrix import RatingMatrix
from recommender.engine.model import Model
from recommender.engine.settings import Settings
from recommender.engine.stars.model import StarModel


def learn_networks(
    engine: Engine, matrix: RatingMatrix, groups: Sequence[Array], settings: Settings
) -> Iterator[Any]:
    """What a run's tasks do between them, here in one process. The kernels release the GIL."""
    with ThreadPoolExecutor(THREADS) as pool:
        yield from pool.map(lambda members: engine.learn_network(matrix, members, settings), groups)


def assemble(
    engine: Engine,
    matrix: RatingMatrix,
    groups: Sequence[Array],
    settings: Settings,
    stars: StarModel | None,
    networks: Iterable[Any] | None = None,
) -> Model:
    """The groups' networks are learned here unless they are given. Each is read only once."""
    networks = networks or learn_networks(engine, matrix, groups, settings)
    mapping = MappingTable.build(groups, matrix.item_count)
    return Model(
        popularity=score_popularity(matrix.items, matrix.levels, 1, matrix.item_count),
        mapping=mapping,
        ranker=engine.compile_ranker(networks, mapping, matrix, settings) if groups else None,
        stars=stars,
        liking=settings.liking,
    )
