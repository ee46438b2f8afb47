import threading
from collections.abc import Iterable

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.embeddings import learn_tastes
from recommender.engine.data.mapping import MappingTable
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.gaussian.k2 import search_parents
from recommender.engine.gaussian.links import average_links, derive_links
from recommender.engine.gaussian.network import GaussianNetwork, Links
from recommender.engine.gaussian.scorer import GaussianScorer
from recommender.engine.gaussian.statistics import PairStatistics, choose_context
from recommender.engine.settings import Settings

MAX_PARENTS = 48
MAX_CANDIDATES = 160
MIN_GAIN = 1e-5
OWN_RIDGE = 1.0  # besides the ridge that all nodes share, each gets this share of its own square


class GaussianLearner:
    """Learns networks from one matrix. Threads may share it, and so share its statistics."""

    def __init__(self, matrix: RatingMatrix) -> None:
        self.matrix = matrix
        self._lock = threading.Lock()
        self._statistics: PairStatistics | None = None
        self._tastes: dict[int, Array] = {}  # by rank

    def learn(self, members: Array, settings: Settings) -> GaussianNetwork:
        """Learn the network of one group of items."""
        with self._lock:
            self._statistics = self._statistics or PairStatistics(self.matrix)
        share = min(0.3 + len(members) / 300, 1)  # a small group needs less context
        context = choose_context(self.matrix, members, int(share * settings.context))
        nodes = self.matrix.by_popularity(np.concatenate([members, context]))
        products, follows = self._statistics.sum_products(nodes)
        products[np.diag_indices(len(nodes))] += settings.ridge + OWN_RIDGE * products.diagonal()
        parents, weights, residuals = search_parents(
            products, MAX_PARENTS, MAX_CANDIDATES, MIN_GAIN
        )
        is_member = np.isin(nodes, members)
        links = derive_links(nodes, is_member, parents, weights, residuals, follows)
        variances = residuals / self.matrix.user_count
        return GaussianNetwork(nodes, is_member, parents, weights, variances, *links)

    def build_scorer(
        self, networks: Iterable[GaussianNetwork], mapping: MappingTable, settings: Settings
    ) -> GaussianScorer:
        return self.weigh_links(average_links(networks, mapping, self.matrix.has_dates), settings)

    def weigh_links(self, links: Links, settings: Settings) -> GaussianScorer:
        """Apply the settings that can change without learning the networks again."""
        counts = self.matrix.counts.clip(1)
        boosts = (counts / counts.max()) ** settings.popularity_exponent
        layers = np.array([1, settings.drift][: len(links.weights)], np.float32)
        weights = np.tensordot(layers, links.weights, 1)
        weights *= boosts.astype(np.float32)[links.targets]
        rank = settings.taste_rank if settings.taste_weight else 0
        if rank not in self._tastes:
            self._tastes[rank] = learn_tastes(self.matrix, rank)
        gains = (settings.taste_weight * boosts * counts**0.5).astype(np.float32)
        tastes = self._tastes[rank]
        return GaussianScorer(links.targets, weights, tastes, gains, settings.recency_scale)
