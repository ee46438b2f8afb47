"""Simulated experiments, looked at every day for two months."""

import numpy as np
import pytest

from placements.intervals import Sample, compare

RUNS, DAYS = 300, 60
OUTCOMES = {
    "purchases": lambda rng, size: rng.poisson(rng.gamma(0.3, 0.5, size)),
    "revenue": lambda rng, size: (rng.random(size) < 0.1) * rng.lognormal(3, 1.2, size),
}
MEANS = {"purchases": 0.15, "revenue": 0.1 * np.exp(3 + 1.2**2 / 2)}


def look_every_day(rng, goal, daily, lift):
    """Return the intervals seen. `daily` is how many people join each group in a day."""
    groups = []
    for people, factor in zip(daily, (1 + lift, 1), strict=True):
        outcomes = factor * OUTCOMES[goal](rng, (DAYS, people))
        sizes = people * np.arange(1, DAYS + 1)
        active, sums, squares = (
            x.sum(axis=1).cumsum() for x in (outcomes != 0, outcomes, outcomes**2)
        )
        means = sums / sizes
        groups.append(map(Sample, sizes, active, means, squares / sizes - means**2, strict=True))
    return [difference for pair in zip(*groups, strict=True) if (difference := compare(*pair))]


@pytest.mark.parametrize("daily", [(20, 20), (180, 20), (20, 180)], ids=str)
@pytest.mark.parametrize("goal", OUTCOMES)
def test_with_no_difference_one_is_seldom_claimed(goal, daily):
    rng = np.random.default_rng(0)
    runs = [look_every_day(rng, goal, daily, lift=0) for _ in range(RUNS)]
    assert all(runs) and np.mean([any(seen.is_clear for seen in run) for run in runs]) <= 0.05


@pytest.mark.parametrize("goal", OUTCOMES)
def test_a_planted_lift_stays_inside_the_interval_and_is_found(goal):
    rng, truth = np.random.default_rng(0), 0.8 * MEANS[goal]
    runs = [look_every_day(rng, goal, (100, 100), lift=0.8) for _ in range(RUNS)]
    assert np.mean([all(seen.low <= truth <= seen.high for seen in run) for run in runs]) >= 0.95
    assert np.mean([run[-1].low > 0 for run in runs]) > 0.8


def test_a_few_people_give_no_interval():
    assert compare(Sample.describe([1] * 5000), Sample.describe([0] * 99)) is None
