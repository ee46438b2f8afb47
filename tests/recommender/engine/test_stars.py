import numpy as np
import pytest
from scipy.sparse import random_array
from scipy.stats import multivariate_normal

from recommender.engine.data.history import is_liked
from recommender.engine.stars.em import Side
from recommender.engine.stars.learning import learn_stars
from recommender.engine.stars.model import StarModel
from tests.matrices import from_dense, history


def test_a_forecast_is_the_conditional_mean_of_the_joint_normal():
    rng = np.random.default_rng(0)
    means = np.column_stack([rng.normal(0, 0.05, 7), np.ones(7), rng.normal(0, 0.3, (7, 2))])
    prior_mean, prior = np.array([0.02, 0.1, -0.1]), np.diag([0.01, 0.1, 0.2])
    model = StarModel(
        0.5,
        0.02,
        0.6,
        np.arange(7),
        means,
        0 * means,
        np.zeros((7, 3)),
        prior_mean,
        prior,
        0 * prior,
    )
    features = means[:5, 1:]
    joint = multivariate_normal(
        0.5 + means[:5, 0] + features @ prior_mean, features @ prior @ features.T + 0.02 * np.eye(5)
    )
    seen = np.array([0.75, 0.25, 0.5, 1])
    expected = joint.mean[4] + joint.cov[4, :4] @ np.linalg.solve(
        joint.cov[:4, :4], seen - joint.mean[:4]
    )

    forecast = model.forecast(history(dict(enumerate(seen))), np.array([4]))
    assert forecast.expected[0] == pytest.approx(expected)


def test_planted_tastes_are_learned_with_honest_uncertainty():
    rng = np.random.default_rng(0)
    truth = 0.6 + rng.normal(0, 0.3, (400, 3)) @ rng.normal(0, 0.2, (3, 120))
    levels = (truth + rng.normal(0, 0.1, truth.shape)).clip(0, 1)
    hidden = rng.random(truth.shape) > 0.3
    matrix = from_dense(np.where(hidden, np.nan, levels))

    model = learn_stars(matrix)

    rows = [model.forecast(matrix.history(u), np.flatnonzero(hidden[u])) for u in range(400)]
    (expected, low, high, chances), actual = np.hstack(rows), levels[hidden]
    assert np.sqrt(np.mean((expected - actual) ** 2)) < 0.112
    assert np.mean((low <= actual) & (actual <= high)) == pytest.approx(0.8, abs=0.03)
    assert chances.mean() == pytest.approx(is_liked(actual).mean(), abs=0.02)


@pytest.mark.parametrize("levels", [[[1]], [[0, 0], [0, 0]], [[1, np.nan], [0, np.nan]]])
def test_degenerate_sites_give_finite_forecasts(levels):
    forecast = learn_stars(from_dense(levels * 3)).forecast(
        history({0: 1, 9: 0}), np.array([0, 1, 9])
    )
    assert np.all((np.array(forecast) >= 0) & (np.array(forecast) <= 1))


@pytest.mark.parametrize("count", [3, 26])
@pytest.mark.parametrize("level", [0, 0.25, 1])
def test_a_site_of_one_mind_gives_chances_that_agree_with_its_interval(level, count):
    model = learn_stars(from_dense([[level]] * count))
    chance = model.forecast(history({0: level}), np.array([0])).like_probability[0]
    assert chance > 0.8 if level == 1 else chance < 0.2


@pytest.mark.parametrize("rows", [1, 64, 150])
def test_the_compiled_e_step_is_bayesian_linear_regression(rows):
    rng = np.random.default_rng(rows)
    ratings = random_array((rows, 30), density=0.3, dtype=np.float32, rng=rng).tocsr()
    people = Side.start(ratings, np.empty((rows, 0), np.float32))
    items = Side.start(ratings.T.tocsr(), np.empty((30, 0), np.float32), rng.normal(size=(30, 14)))
    precision = people.prior_precision
    people.update(items, noise=0.1)
    for found, row in zip(people.free_means, ratings.toarray(), strict=True):
        features = items.means[row > 0, 1:]
        expected = np.linalg.solve(0.1 * precision + features.T @ features, row[row > 0] @ features)
        assert found == pytest.approx(expected, abs=1e-4)
