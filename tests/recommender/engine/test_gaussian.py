import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from recommender.engine.data.evidence import to_evidence
from recommender.engine.data.mapping import MappingTable
from recommender.engine.gaussian import learning, links, statistics
from recommender.engine.gaussian.k2 import find_largest, search_parents
from recommender.engine.gaussian.learning import GaussianLearner
from recommender.engine.gaussian.scorer import GaussianScorer
from recommender.engine.gaussian.statistics import PairStatistics
from recommender.engine.settings import Settings
from tests.matrices import from_dense, random_matrix

SEEDS = range(4)


def apply_links(network, observed):
    evidence, means = np.zeros((2, 15))
    evidence[network.nodes] = observed
    for part in (network.member_links, network.context_links):
        np.add.at(means, part.targets, part.weights * evidence[part.sources, None])
    return means


def infer(scorer, items, values):
    return scorer.infer([(np.array(items), np.array(values, np.float32))])[0]


def compile_networks(networks, matrix):
    mapping = MappingTable.build([network.members for network in networks], matrix.item_count)
    return GaussianLearner(matrix).build_scorer(networks, mapping)


@pytest.mark.parametrize("seed", SEEDS)
def test_posteriors_match_pgmpy(seed, monkeypatch):
    monkeypatch.setattr(links, "DRIFT", 0)
    network = GaussianLearner(random_matrix(seed)).learn(np.arange(8), Settings(ridge=1))
    names = [f"n{item}" for item in network.nodes]
    reference = network.to_pgmpy(names)
    levels = np.random.default_rng(seed).random(len(names))
    observed = to_evidence(levels)
    posteriors = apply_links(network, observed)[network.members]

    supposed = network.suppose(np.arange(len(names)), levels)[network.is_member]
    assert supposed == pytest.approx(posteriors, abs=1e-4)
    assert len(reference.edges) > 30
    for item, posterior in zip(network.members, posteriors, strict=True):
        others = pd.DataFrame([observed], columns=names).drop(columns=f"n{item}")
        _, mean, _ = reference.predict_probability(others)
        assert posterior == pytest.approx(mean.item(), abs=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_k2_recovers_a_planted_structure(seed):
    planted = {2: {0: 0.8, 1: -0.6}, 3: {1: 0.7}, 5: {2: 0.5, 4: 0.9}, 6: {0: -0.7, 3: 0.6}}
    samples = np.random.default_rng(seed).normal(size=(20_000, 7)).astype(np.float32)
    for child, edges in planted.items():
        for parent, weight in edges.items():
            samples[:, child] += weight * samples[:, parent]

    parents, weights, residuals = search_parents(samples.T @ samples, 4, 10, min_gain=0.002)

    for child in range(7):
        found = {p: w for p, w in zip(parents[child], weights[child], strict=True) if p >= 0}
        assert found == pytest.approx(planted.get(child, {}), abs=0.03)
    assert residuals / 20_000 == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("seed", SEEDS)
def test_k2_equals_greedy_least_squares(seed):
    samples = np.random.default_rng(seed).random((40, 12)).astype(np.float32)
    parents, weights, _ = search_parents(samples.T @ samples, 3, 20, min_gain=0)

    def fit(columns):
        return np.linalg.lstsq(samples[:, columns], samples[:, 11])

    chosen = []
    for _ in range(3):
        chosen.append(min(set(range(11)) - set(chosen), key=lambda j: fit([*chosen, j])[1]))
    assert parents[11].tolist() == chosen
    assert weights[11] == pytest.approx(fit(chosen)[0], abs=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("core", "horizon"), [(1, 48), (7, 3), (15, 48)])
def test_sums_of_products_match_enumeration(seed, core, horizon, monkeypatch):
    monkeypatch.setattr(statistics, "CORE_ITEMS", core)
    monkeypatch.setattr(statistics, "NEARNESS", statistics.NEARNESS[:horizon])
    matrix = random_matrix(seed, density=0.25)
    expected, follows, people = np.zeros((3, 15, 15))
    for user in range(matrix.user_count):
        own = matrix.history(user)
        times = sorted({time for time in own.times if time >= 0})
        places = [times.index(time) if time >= 0 else -1 for time in own.times]
        rows = zip(own.items, 0.4 + 0.6 * own.levels, places, strict=True)
        far = 0.2 * (len(own) * matrix.user_count / len(matrix)) ** -0.45
        for (i, x, p), (j, y, q) in itertools.product(list(rows), repeat=2):
            near = np.exp(-abs(p - q) / 6) if min(p, q) >= 0 and abs(p - q) < horizon else 0
            people[i, j] += 1
            expected[i, j] += (far + 0.8 * near) * x * y
            follows[i, j] += 0.8 * near * x * y * np.sign(q - p)
    nodes = matrix.by_popularity(np.array([9, 2, 14, 5, 0]))

    for found, sums in zip(
        PairStatistics(matrix).sum_products(nodes), (expected, follows), strict=True
    ):
        assert found == pytest.approx((sums * (people >= 3))[np.ix_(nodes, nodes)], abs=1e-4)
    assert np.linalg.eigvalsh(expected).min() >= 0 or horizon < 48


@pytest.mark.parametrize("seed", SEEDS)
def test_the_scorer_is_a_multiple_of_the_networks_average(seed, monkeypatch):
    monkeypatch.setattr(links, "DRIFT", 0)
    monkeypatch.setattr(learning, "POPULARITY_EXPONENT", 0)
    matrix, groups = random_matrix(seed), (np.arange(10), np.arange(6, 15))
    networks = [GaussianLearner(matrix).learn(group, Settings(ridge=1)) for group in groups]
    evidence = np.random.default_rng(seed).random(15) * (np.arange(15) % 3 == 0)
    posteriors = np.full((2, 15), np.nan)
    for row, network in zip(posteriors, networks, strict=True):
        row[network.members] = apply_links(network, evidence[network.nodes])[network.members]

    found = infer(compile_networks(networks, matrix), np.arange(15), evidence)
    expected = np.nanmean(posteriors, axis=0)
    assert found / found.max() == pytest.approx(expected / expected.max(), abs=1e-4)


def test_with_fading_new_pairs_outweigh_old_ones():
    """Item 0 went with item 1 at first, and just as often with item 2 lately."""
    levels = np.full((40, 3), np.nan)
    levels[:, 0], levels[:20, 1], levels[20:, 2] = 1, 1, 1
    matrix = from_dense(levels, times=np.arange(40.0)[:, None].repeat(3, axis=1))
    lasting, fading = (PairStatistics(matrix, f).sum_products(np.arange(3))[0] for f in (0, 0.8))
    assert lasting[0, 2] == pytest.approx(lasting[0, 1])
    assert fading[0, 2] > 3 * fading[0, 1] > 0


@pytest.mark.parametrize("seed", SEEDS)
def test_selection_equals_sorting_even_with_ties(seed):
    rng = np.random.default_rng(seed)
    for room in (1, 7, 50, 200):
        values = rng.integers(0, 3 ** (seed + 1), 100).astype(np.float32)
        found = find_largest(values, room)
        assert len(set(found)) == len(found)
        assert sorted(values[found]) == sorted(values[values > 0])[-room:]


def test_drift_prefers_the_sequel_to_the_prequel():
    levels = np.full((40, 4), np.nan)
    levels[:20, :3], levels[20:, 3] = 1, 1
    matrix = from_dense(levels, times=np.tile(np.arange(4.0), (40, 1)))
    scorer = compile_networks([GaussianLearner(matrix).learn(np.arange(4), Settings())], matrix)
    prequel, _, sequel, unrelated = infer(scorer, [1], [1])
    assert sequel > max(prequel, unrelated, 0)


def test_drift_is_the_precision_times_the_sums_of_what_follows():
    size = 150
    matrix = random_matrix(0, items=size)
    network = GaussianLearner(matrix).learn(np.arange(size), Settings())
    parents, children, weights = network.list_edges()
    factor = np.eye(size)
    factor[children, parents] = -weights
    precision = factor.T / (network.variances * 60) @ factor
    drift = precision @ PairStatistics(matrix).sum_products(network.nodes)[1]
    expected = (links.DRIFT * drift - precision / precision.diagonal()) * (1 - np.eye(size))

    found, kept = np.zeros((size, size)), network.member_links
    np.add.at(found, (kept.sources[:, None], kept.targets), kept.weights)
    assert found[np.ix_(network.nodes, network.nodes)] == pytest.approx(expected, abs=1e-5)


@pytest.fixture(params=SEEDS)
def arbitrary(request):
    """A scorer of random numbers, 25 items with evidence on them, and their links as a matrix."""
    rng, size = np.random.default_rng(request.param), 500
    targets = rng.integers(size, size=(size, 30), dtype=np.int32)
    weights, tastes = (rng.normal(0, 1, (size, n)).astype(np.float32) for n in (30, 4))
    items, links = rng.choice(size, 25, replace=False), np.zeros((size, 25))
    for column, item in zip(links.T, items, strict=True):
        np.add.at(column, targets[item], weights[item])
    scorer = GaussianScorer(np.arange(size), targets, weights, tastes, rng.random(size, np.float32))
    return scorer, items, rng.random(25, np.float32), links


def test_posteriors_equal_those_of_a_dense_linear_map(arbitrary):
    scorer, items, evidence, links = arbitrary
    assert infer(scorer, items, evidence) == pytest.approx(links @ evidence, abs=1e-5)


def test_links_are_looked_up_as_in_the_dense_map(arbitrary):
    scorer, items, _, links = arbitrary
    assert scorer.look_up_links(items, np.arange(0, 500, 7)) == pytest.approx(links[::7], abs=1e-5)


def test_the_terms_of_the_tastes_sum_to_their_score(arbitrary):
    scorer, items, evidence, _ = arbitrary
    terms, _ = scorer.compare_tastes(items, np.arange(500))
    assert terms @ evidence == pytest.approx(scorer.project([(items, evidence)])[0], abs=1e-4)


def test_the_tastes_cosines_match_scipys(arbitrary):
    scorer, items, _, _ = arbitrary
    _, cosines = scorer.compare_tastes(items, np.arange(500))
    distances = cdist(scorer.tastes, scorer.tastes[items], "cosine")
    assert cosines == pytest.approx(1 - distances, abs=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_networks_stay_proper_when_half_the_pairs_are_left_out(seed):
    matrix = random_matrix(seed, users=30, items=400, density=0.3)
    members = np.flatnonzero(matrix.has_enough_raters)
    network = GaussianLearner(matrix).learn(members, Settings(ridge=0))
    assert network.variances.min() > 0 and np.isfinite(network.member_links.weights).all()
