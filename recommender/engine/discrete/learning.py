from collections.abc import Iterable

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.discrete.filling import fill, transpose
from recommender.engine.discrete.k2 import count_family, search_parents, to_bit_sets
from recommender.engine.discrete.network import DiscreteNetwork
from recommender.engine.discrete.ranker import DiscreteRanker
from recommender.engine.discrete.states import MAX_STATES, to_states
from recommender.engine.grouping import MAX_MEMBERS
from recommender.engine.mapping import MappingTable
from recommender.engine.matrix import RatingMatrix
from recommender.engine.privacy import MIN_PEOPLE
from recommender.engine.settings import Settings


def learn_network(matrix: RatingMatrix, members: Array, settings: Settings) -> DiscreteNetwork:
    if len(members) > MAX_MEMBERS:
        raise ValueError(f"A network holds at most {MAX_MEMBERS} items, not {len(members)}.")
    nodes = matrix.by_popularity(members)
    states, state_count = observe(matrix, nodes, settings)
    raters = matrix.by_item[nodes].sign()
    parents = search_parents(states, state_count, (raters @ raters.T).toarray() >= MIN_PEOPLE)
    sets = to_bit_sets(states, state_count)
    tables = np.empty((len(nodes), state_count, state_count, state_count))
    for child, (first, second) in enumerate(parents.tolist()):
        # One imagined user in every cell is the prior that the score assumes too.
        counts = count_family(sets, child, first, second) + 1
        tables[child] = counts / counts.sum(axis=-1, keepdims=True)
    return DiscreteNetwork(nodes, parents, tables)


def observe(matrix: RatingMatrix, nodes: Array, settings: Settings) -> tuple[Array, int]:
    """Return the complete (nodes, users) matrix of states, and how many states there are."""
    table = transpose(matrix, nodes)
    if not matrix.has_values:  # bought or not
        return (table > 0).astype(np.uint8), 2
    state_count = min(settings.scale_steps, MAX_STATES)
    return to_states(fill(table), state_count), state_count


def compile_ranker(
    networks: Iterable[DiscreteNetwork],
    mapping: MappingTable,
    matrix: RatingMatrix,
    settings: Settings,
) -> DiscreteRanker:
    nodes, parents, tables = zip(*((n.nodes, n.parents, n.tables) for n in networks), strict=True)
    joined = DiscreteNetwork(np.concatenate(nodes), np.concatenate(parents), np.concatenate(tables))
    return DiscreteRanker(mapping, np.cumsum([0, *map(len, nodes)]), joined)
