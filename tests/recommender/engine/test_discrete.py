import itertools
import math
from collections import Counter

import numpy as np
import pytest
from pgmpy.inference import VariableElimination

from recommender.engine.arrays import top_k
from recommender.engine.data.mapping import MappingTable
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.discrete import filling
from recommender.engine.discrete.filling import fill, transpose
from recommender.engine.discrete.k2 import count_family, score_family, search_parents, to_bit_sets
from recommender.engine.discrete.learning import DiscreteLearner
from recommender.engine.discrete.network import DiscreteNetwork
from recommender.engine.settings import Settings
from tests.matrices import from_dense, history, random_matrix

_ = np.nan
PAPERS_USERS = np.array([(1, 3, _), (3, _, 5), (4, 2, 1), (_, _, 3)])


def papers_items():
    return transpose(from_dense((PAPERS_USERS - 1) / 4), np.arange(3))


def test_the_papers_transposing():
    np.testing.assert_equal(papers_items() * 4 + 1, [(1, 3, 4, _), (3, _, 2, _), (_, 5, 1, 3)])


def test_the_papers_filling():
    assert (fill(papers_items()) * 4 + 1).tolist() == [[1, 3, 4, 3], [3, 4, 2, 3], [2, 5, 1, 3]]


def test_the_papers_mapping_table():
    a, b, c, d, e, f, g, h = range(8)
    table = MappingTable.build([np.array(n) for n in ([a, b], [c, d, g, h], [e, f, g, h])], 8)
    bit_sets = ["".join(map(str, row)) for row in table.look_up(np.arange(8))]
    assert bit_sets == ["100", "100", "010", "010", "001", "001", "011", "011"]
    assert table.count(np.array([e, f, g, h])).tolist() == [0, 2, 4]


def test_the_mapping_table_holds_any_number_of_networks():
    table = MappingTable.build([np.array([n % 3, 3]) for n in range(300)], 4)
    assert table.count(np.array([0, 3])).tolist() == [2, 1, 1] * 100


def test_a_user_with_no_rating_gets_the_items_mean_after_the_first_pass():
    assert fill(np.array([[1, _, _], [3, 5, _]])).tolist() == [[1, 5, 3], [3, 5, 4]]


def test_sampling_prefers_users_who_rated_the_group(monkeypatch):
    monkeypatch.setattr(filling, "MAX_USERS", 3)
    table = transpose(from_dense([[_, 1]] * 20 + [[1, 1]] * 3), np.array([0]))
    assert table.tolist() == [[1, 1, 1]]


@pytest.mark.parametrize("parents", [(-1, -1), (1, -1), (1, 0)])
def test_the_score_matches_the_cooper_herskovits_formula(parents):
    states = np.random.default_rng(0).integers(0, 4, (3, 25), np.uint8)  # state 4 never occurs
    keys = [tuple(states[p, user] for p in parents if p >= 0) for user in range(25)]
    expected = math.prod(math.factorial(4) / math.factorial(n + 4) for n in Counter(keys).values())
    expected *= math.prod(map(math.factorial, Counter(zip(keys, states[2], strict=True)).values()))
    log_factorials = np.array([math.lgamma(n + 1) for n in range(40)])

    score = score_family(count_family(to_bit_sets(states, 5), 2, *parents), log_factorials)
    assert score == pytest.approx(math.log(expected))


def test_k2_recovers_a_planted_structure():
    rng = np.random.default_rng(0)

    def noisy(values):
        return np.where(rng.random(4000) < 0.3, rng.integers(0, 3, 4000), values)

    a, c = rng.integers(0, 3, (2, 4000))
    b = noisy(a)
    states = np.array([a, b, c, noisy(np.maximum(a, 2 - b)), noisy(c)], np.uint8)
    parents = search_parents(states, 3, np.ones((5, 5), bool))
    assert parents.tolist() == [[-1, -1], [0, -1], [-1, -1], [1, 0], [2, -1]]


@pytest.fixture(params=range(3))
def learned(request):
    matrix = random_matrix(request.param, 400, 30, 0.15)
    return DiscreteLearner(matrix).learn(np.arange(30), Settings())


def test_treewidth_stays_at_two(learned):
    doubles = [(first, second) for first, second in learned.parents if second >= 0]
    assert all(second in learned.parents[first] for first, second in doubles)


def test_every_state_is_possible(learned):
    assert learned.tables.shape == (30, 5, 5, 5) and learned.tables.min() > 0


def test_pgmpy_accepts_a_learned_network(learned):
    assert learned.to_pgmpy([f"n{n}" for n in range(30)]).check_model()


def random_network(rng, size, states):
    parents = np.full((size, 2), -1)
    tables = rng.dirichlet(np.full(states, 0.7), (size, states, states))
    for node in range(size):
        if node and rng.random() < 0.9:
            parents[node, 0] = first = rng.integers(node)
            parents[node, 1] = rng.choice(parents[first]) if first else -1
            parents[node, 1] = max(parents[node, 1], rng.choice([-1, parents[first, 0]]))
        if parents[node, 1] < 0:
            tables[node] = tables[node, : None if parents[node, 0] >= 0 else 1, :1]
    return DiscreteNetwork(np.arange(size), parents, tables)


@pytest.mark.parametrize(("seed", "states"), list(itertools.product(range(5), [2, 5])))
def test_posteriors_match_pgmpy(seed, states):
    rng = np.random.default_rng(seed)
    network, names = random_network(rng, 16, states), [f"n{n}" for n in range(16)]
    nodes = rng.permutation(16)[: seed * 2]
    values = rng.integers(0, states, len(nodes))
    evidence = {names[n]: f"s{value + 1}" for n, value in zip(nodes, values, strict=True)}
    reference = VariableElimination(network.to_pgmpy(names))

    posteriors = network.infer(nodes, np.eye(states)[values])

    for node in set(range(16)) - set(nodes):
        expected = reference.query([names[node]], evidence, show_progress=False).values
        assert posteriors[node] == pytest.approx(expected)


def test_posteriors_stay_finite_with_thousands_of_ratings():
    table = np.broadcast_to(np.array([[0.99, 0.01], [0.01, 0.99]])[:, None], (4001, 2, 2, 2)).copy()
    table[0] = 0.5
    star = DiscreteNetwork(np.arange(4001), np.array([[-1, -1]] + [[0, -1]] * 4000), table)
    evenly_split = np.eye(2)[np.arange(4000) % 2]
    assert star.infer(np.arange(1, 4001), evenly_split)[0] == pytest.approx([0.5, 0.5])


def two_networks():
    matrix = random_matrix(0, 400, 15, 0.2)
    networks = [
        DiscreteLearner(matrix).learn(g, Settings()) for g in (np.arange(8), np.arange(8, 15))
    ]
    return networks, DiscreteLearner(matrix).build_scorer(
        networks, MappingTable.build([n.nodes for n in networks], 15)
    )


def test_networks_answer_in_order_of_how_many_rated_items_they_hold():
    rated = history({0: 1, 8: 1, 9: 0.5})
    eligible = ~np.isin(np.arange(15), rated.items)
    items = top_k(two_networks()[1].score([rated], eligible[None], 8)[0], 8)
    assert set(items[:5]) == set(range(10, 15)) and set(items[5:]) < set(range(1, 8))


def test_a_contribution_is_that_ratings_effect_alone():
    (network, _), scorer = two_networks()
    reference = VariableElimination(network.to_pgmpy([f"n{item}" for item in network.nodes]))

    def chance(evidence):
        return reference.query(["n3"], evidence, show_progress=False).values[3:].sum()

    expected = [chance({"n0": "s5"}) - chance({}), chance({"n1": "s2"}) - chance({})]
    assert scorer.explain(history({0: 1, 1: 0.25}), np.array([3]))[0] == pytest.approx(expected)


def test_purchases_are_bought_or_not():
    users, items = np.array([0, 0, 1, 1, 2]), np.array([0, 1, 0, 1, 2])
    matrix = RatingMatrix.build(users, items, np.full(5, _), np.full(5, _), 3)
    network = DiscreteLearner(matrix).learn(np.arange(3), Settings())
    assert network.tables[0, 0, 0] == pytest.approx([2 / 5, 3 / 5])
