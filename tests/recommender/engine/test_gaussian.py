import itertools

import numpy as np
import pandas as pd
import pytest

from recommender.engine.gaussian.k2 import search_parents
from recommender.engine.gaussian.learning import compile_ranker, learn_network
from recommender.engine.gaussian.statistics import sum_products
from recommender.engine.settings import Settings
from tests.matrices import random_matrix

SEEDS = range(4)


@pytest.mark.parametrize("seed", SEEDS)
def test_posteriors_match_pgmpy(seed):
    network = learn_network(random_matrix(seed), np.arange(8), Settings(ridge=1))
    names = [f"n{item}" for item in network.nodes]
    reference = network.to_pgmpy(names)
    observed = np.random.default_rng(seed).random(len(names))
    posteriors = observed @ network.blanket_weights()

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

    parents, weights, residuals = search_parents(samples.T @ samples, 4, min_gain=0.002)

    for child in range(7):
        found = {p: w for p, w in zip(parents[child], weights[child], strict=True) if p >= 0}
        assert found == pytest.approx(planted.get(child, {}), abs=0.03)
    assert residuals / 20_000 == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("seed", SEEDS)
def test_k2_equals_greedy_least_squares(seed):
    samples = np.random.default_rng(seed).random((40, 12)).astype(np.float32)
    parents, weights, _ = search_parents(samples.T @ samples, 3, min_gain=0)

    def fit(columns):
        return np.linalg.lstsq(samples[:, columns], samples[:, 11])

    chosen = []
    for _ in range(3):
        chosen.append(min(set(range(11)) - set(chosen), key=lambda j: fit([*chosen, j])[1]))
    assert parents[11].tolist() == chosen
    assert weights[11] == pytest.approx(fit(chosen)[0], abs=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_sums_of_products_match_enumeration(seed):
    matrix = random_matrix(seed)
    expected = np.zeros((15, 15))
    for user in range(matrix.user_count):
        history = matrix.history(user)
        rows = zip(history.items, 0.2 + 0.8 * history.levels, history.places, strict=True)
        for (i, x, p), (j, y, q) in itertools.product(list(rows), repeat=2):
            near = np.exp(-abs(p - q) / 6) if min(p, q) >= 0 else 0
            expected[i, j] += (0.2 + 0.8 * near) * x * y
    nodes = np.array([9, 2, 14, 5, 0])

    assert sum_products(matrix, nodes) == pytest.approx(expected[np.ix_(nodes, nodes)], rel=1e-4)
    assert np.linalg.eigvalsh(expected).min() >= 0


@pytest.mark.parametrize("seed", SEEDS)
def test_the_ranker_averages_the_networks_and_its_terms_sum_to_the_score(seed):
    matrix, settings = random_matrix(seed), Settings(ridge=1)
    networks = [learn_network(matrix, g, settings) for g in (np.arange(10), np.arange(6, 15))]
    ranker = compile_ranker(networks, matrix, settings)
    history = matrix.history(3)
    evidence = np.zeros(15)
    evidence[history.items] = ranker.weigh(history)
    posteriors = np.full((2, 15), np.nan)
    for row, network in zip(posteriors, networks, strict=True):
        row[network.members] = evidence[network.nodes] @ network.blanket_weights()

    items, scores = ranker.rank(history, np.ones(15, bool), 15)

    assert scores == pytest.approx(np.nanmean(posteriors, axis=0)[items], abs=1e-5)
    assert ranker.explain(history, items).sum(axis=1) == pytest.approx(scores, abs=1e-5)
