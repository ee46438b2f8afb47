import threading
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from recommender.engine.arrays import Array, number_rows, run_together
from recommender.engine.data.embeddings import learn_tastes
from recommender.engine.data.mapping import MappingTable
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.gaussian.k2 import search_parents
from recommender.engine.gaussian.links import average_links, derive_links
from recommender.engine.gaussian.network import GaussianNetwork
from recommender.engine.gaussian.scorer import GaussianScorer
from recommender.engine.gaussian.statistics import PairStatistics, choose_context
from recommender.engine.settings import Settings

MAX_CONTEXT = 1000  # items from outside its group that a network may hold
MAX_PARENTS = 48
MAX_CANDIDATES = 160
MIN_GAIN = 1e-5
OWN_RIDGE = 1.0  # besides the ridge that all nodes share, each gets this share of its own square
POPULARITY_EXPONENT = -0.15  # an item's scores are multiplied by its number of ratings to this
TASTE_RANK = 64
BROAD_TASTES = 24  # the taste of this number counts half as much as the first
TYPICAL_EFFECT = 0.1  # of a typical like on a typical item, so that weights suit any site


class GaussianLearner:
    """Learns networks from one matrix. Threads may share it, and so share its statistics."""

    def __init__(self, matrix: RatingMatrix) -> None:
        self.matrix = matrix
        self._lock = threading.Lock()
        self._statistics: PairStatistics | None = None

    def learn(self, members: Array, settings: Settings) -> GaussianNetwork:
        """Learn the network of one group of items."""
        with self._lock:
            if not self._statistics or self._statistics.fading != settings.fading:
                self._statistics = PairStatistics(self.matrix, settings.fading)
        share = min(0.3 + len(members) / 300, 1)  # a small group needs less context
        context = choose_context(self.matrix, members, int(share * MAX_CONTEXT))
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
        self, networks: Iterable[GaussianNetwork], mapping: MappingTable
    ) -> GaussianScorer:
        links, tastes = run_together(lambda: average_links(networks, mapping), lambda: self._tastes)
        counts = self.matrix.counts.clip(1)
        boosts = (counts**POPULARITY_EXPONENT).astype(np.float32)
        weights = links.weights * boosts[links.targets]
        gains = boosts * np.sqrt(counts, dtype=np.float32)
        placed = links.sources
        chances = counts[placed] / counts[placed].sum()
        typical = np.random.default_rng(0).choice(len(placed), 100, p=chances)
        tasted = tastes[placed[typical]] @ tastes[placed].T * gains[placed]
        for factors, effects in ((weights, weights[typical]), (gains, tasted)):
            factors *= TYPICAL_EFFECT / max(
                np.abs(effects).sum() / len(typical) / len(placed), 1e-9
            )
        targets, weights = (np.pad(array, [(0, 1), (0, 0)]) for array in (links.targets, weights))
        rows = number_rows(~mapping.is_unplaced)
        return GaussianScorer(rows, targets, weights, tastes.astype(np.float16), gains)

    @cached_property
    def _tastes(self) -> Array:
        """The broadest tastes count most."""
        tastes = learn_tastes(self.matrix, TASTE_RANK)
        return tastes / np.sqrt(1 + np.arange(tastes.shape[1], dtype=np.float32) / BROAD_TASTES)
