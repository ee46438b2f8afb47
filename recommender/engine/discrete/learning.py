from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.mapping import MappingTable
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.data.privacy import MIN_PEOPLE
from recommender.engine.discrete.filling import fill, transpose
from recommender.engine.discrete.k2 import count_family, search_parents, to_bit_sets
from recommender.engine.discrete.network import DiscreteNetwork
from recommender.engine.discrete.scorer import DiscreteScorer
from recommender.engine.discrete.states import MAX_STATES, to_states
from recommender.engine.settings import Settings


@dataclass(frozen=True)
class DiscreteLearner:
    matrix: RatingMatrix

    def learn(self, members: Array, settings: Settings) -> DiscreteNetwork:
        """Learn the network of one group of items."""
        nodes = self.matrix.by_popularity(members)
        states, state_count = observe(self.matrix, nodes, settings)
        raters = self.matrix.by_item[nodes].sign()
        parents = search_parents(states, state_count, (raters @ raters.T).toarray() >= MIN_PEOPLE)
        sets = to_bit_sets(states, state_count)
        tables = np.empty((len(nodes), state_count, state_count, state_count))
        for child, (first, second) in enumerate(parents.tolist()):
            # Adding one to every count is the uniform prior that K2's score assumes too.
            counts = count_family(sets, child, first, second) + 1
            tables[child] = counts / counts.sum(axis=-1, keepdims=True)
        return DiscreteNetwork(nodes, parents, tables)

    def build_scorer(
        self, networks: Iterable[DiscreteNetwork], mapping: MappingTable
    ) -> DiscreteScorer:
        nodes, parents, tables = zip(
            *((n.nodes, n.parents, n.tables) for n in networks), strict=True
        )
        joined = DiscreteNetwork(*map(np.concatenate, (nodes, parents, tables)))
        return DiscreteScorer(mapping, np.cumsum([0, *map(len, nodes)]), joined)


def observe(matrix: RatingMatrix, nodes: Array, settings: Settings) -> tuple[Array, int]:
    """Return the complete (nodes, users) matrix of states, and how many states there are."""
    table = transpose(matrix, nodes)
    if not matrix.has_values:  # bought or not
        return (table > 0).astype(np.uint8), 2
    state_count = min(settings.scale_steps, MAX_STATES)
    return to_states(fill(table), state_count), state_count
