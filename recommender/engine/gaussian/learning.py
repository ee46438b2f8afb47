from collections.abc import Iterable

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.gaussian.averaging import average_links
from recommender.engine.gaussian.k2 import search_parents
from recommender.engine.gaussian.links import derive_links
from recommender.engine.gaussian.network import GaussianNetwork, Links
from recommender.engine.gaussian.ranker import GaussianRanker
from recommender.engine.gaussian.statistics import choose_context, sum_products
from recommender.engine.mapping import MappingTable
from recommender.engine.matrix import RatingMatrix
from recommender.engine.settings import Settings
from recommender.engine.tastes import learn_tastes

MAX_PARENTS = 48
MAX_CANDIDATES = 160
MIN_GAIN = 1e-5
OWN_RIDGE = 1.0  # besides the ridge that all nodes share, each gets this share of its own square


def learn_network(matrix: RatingMatrix, members: Array, settings: Settings) -> GaussianNetwork:
    share = min(0.3 + len(members) / 300, 1)  # a small group needs less context
    context = choose_context(matrix, members, int(share * settings.context))
    nodes = matrix.by_popularity(np.concatenate([members, context]))
    is_member = np.isin(nodes, members)
    products, follows = sum_products(matrix, nodes)
    products[np.diag_indices(len(nodes))] += settings.ridge + OWN_RIDGE * products.diagonal()
    parents, weights, residuals = search_parents(products, MAX_PARENTS, MAX_CANDIDATES, MIN_GAIN)
    links = derive_links(nodes, is_member, parents, weights, residuals, follows)
    return GaussianNetwork(
        nodes, is_member, parents, weights, residuals / matrix.user_count, *links
    )


def compile_ranker(
    networks: Iterable[GaussianNetwork],
    mapping: MappingTable,
    matrix: RatingMatrix,
    settings: Settings,
) -> GaussianRanker:
    tastes = learn_tastes(matrix, settings.taste_rank) if settings.taste_weight else None
    return mix(average_links(networks, mapping, matrix.has_dates), tastes, matrix, settings)


def mix(
    links: Links, tastes: Array | None, matrix: RatingMatrix, settings: Settings
) -> GaussianRanker:
    """Apply the settings that need no new networks."""
    counts = matrix.counts.clip(1)
    boosts = (counts / counts.max()) ** settings.fame
    layers = np.array([1, settings.drift][: len(links.weights)], np.float32)
    weights = np.tensordot(layers, links.weights, 1)
    weights *= boosts.astype(np.float32)[links.targets]
    return GaussianRanker(
        targets=links.targets,
        weights=weights,
        tastes=np.empty((matrix.item_count, 0), np.float32) if tastes is None else tastes,
        gains=(settings.taste_weight * boosts * counts**0.5).astype(np.float32),
        memory=settings.memory,
    )
