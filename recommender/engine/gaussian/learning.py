from collections.abc import Sequence

import numpy as np
from scipy import sparse

from recommender.engine.arrays import Array
from recommender.engine.gaussian.k2 import search_parents
from recommender.engine.gaussian.network import GaussianNetwork
from recommender.engine.gaussian.ranker import GaussianRanker
from recommender.engine.gaussian.statistics import choose_context, sum_products
from recommender.engine.matrix import RatingMatrix
from recommender.engine.settings import Settings

CONTEXT_SIZE = 400
MAX_PARENTS = 48
MIN_GAIN = 1e-6
WIDTH = 200  # weights kept for each evidence item


def learn_network(matrix: RatingMatrix, members: Array, settings: Settings) -> GaussianNetwork:
    context = choose_context(matrix, members, CONTEXT_SIZE)
    nodes = matrix.by_popularity(np.concatenate([members, context]))
    products = sum_products(matrix, nodes)
    products[np.diag_indices(len(nodes))] += settings.ridge
    parents, weights, residuals = search_parents(products, MAX_PARENTS, MIN_GAIN)
    variances = residuals / matrix.user_count
    return GaussianNetwork(nodes, np.isin(nodes, members), parents, weights, variances)


def compile_ranker(
    networks: Sequence[GaussianNetwork], matrix: RatingMatrix, settings: Settings
) -> GaussianRanker:
    """Average each item's posterior mean over the networks in which it is a member."""
    size = matrix.item_count
    shares = np.bincount(np.concatenate([network.members for network in networks]), minlength=size)
    blend = sparse.csr_array((size, size), dtype=np.float32)
    for network in networks:
        blanket = network.blanket_weights() / shares[network.members]
        rows, columns = np.nonzero(blanket)
        places = (network.nodes[rows], network.members[columns])
        blend += sparse.csr_array((blanket[rows, columns], places), shape=blend.shape)
    width = min(WIDTH, size)
    targets, weights = np.zeros((size, width), np.int32), np.zeros((size, width), np.float32)
    for item in range(size):
        row = slice(blend.indptr[item], blend.indptr[item + 1])
        kept = np.argsort(-np.abs(blend.data[row]), kind="stable")[:width]
        targets[item, : len(kept)] = blend.indices[row][kept]
        weights[item, : len(kept)] = blend.data[row][kept]
    return GaussianRanker(targets, weights, settings.memory)
