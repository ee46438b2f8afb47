import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from recommender.engine.softmax import fit_softmax


def draw(seed, weights, lists=2000):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(lists, 8, len(weights))).astype(np.float32)
    return features, rng.multinomial(2, softmax(features @ weights, axis=1)).astype(np.float32)


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_minimum_that_scipy_does_within_the_bounds(seed):
    features, targets = draw(seed, np.array([2, -1, 0.3]), lists=200)
    prior, lowest, strength = np.array([0, 1, 1.0]), np.array([-np.inf, 0, 0]), np.full(3, 5.0)
    offsets = np.tile([0] * 7 + [-2], (200, 1)).astype(np.float32)

    def loss(weights):
        fit = (targets * log_softmax(features @ weights + offsets, axis=1)).sum()
        return strength @ (weights - prior) ** 2 / 2 - fit

    expected = minimize(loss, prior, bounds=[(low, None) for low in lowest]).x
    found = fit_softmax(features, targets, offsets, prior, lowest, strength)
    assert found == pytest.approx(expected, abs=0.05) and found[1] == pytest.approx(0)


def test_it_recovers_the_weights_that_drew_the_data():
    features, targets = draw(0, np.array([1.5, -0.5]))
    found = fit_softmax(features, targets, targets * 0, np.zeros(2), np.full(2, -9), np.ones(2))
    assert found == pytest.approx([1.5, -0.5], abs=0.07)


def test_with_nothing_to_learn_from_it_keeps_the_prior():
    features, targets = draw(0, np.zeros(2), lists=3)
    found = fit_softmax(features, targets * 0, targets * 0, np.ones(2), np.zeros(2), np.ones(2))
    assert found.tolist() == [1, 1]
