from collections import Counter
from itertools import permutations

import numpy as np
import pytest

from recommender.engine import companions
from recommender.engine.data.log import EventLog

ITEMS = 12


def learn(orders):
    """Each order is a person and their items. All are undated."""
    rows = [(person, item, n) for n, (person, items) in enumerate(orders, 1) for item in items]
    users, items, numbers = np.array(rows).T
    nothing = np.full(len(rows), np.nan)
    log = EventLog.build(users, items, nothing, nothing, ITEMS, orders=numbers)
    return companions.learn_companions(log).look_up(np.arange(ITEMS), np.arange(ITEMS))


@pytest.mark.parametrize("seed", range(5))
def test_links_match_their_formula(seed, monkeypatch):
    monkeypatch.setattr(companions, "ITEMS_AT_A_TIME", 5)
    rng = np.random.default_rng(seed)
    orders = [(n, rng.permutation(ITEMS)[: rng.integers(1, 6)]) for n in range(60)]
    weights = np.array([1 / len(items) for _, items in orders])
    totals, both, counts = np.full(ITEMS, 5.0), np.zeros((ITEMS, ITEMS)), Counter()
    for weight, (_, items) in zip(weights / weights.mean(), orders, strict=True):
        totals[items] += weight
        for pair in permutations(items, 2):
            both[pair] += weight
            counts[pair] += 1
    expected = np.zeros((ITEMS, ITEMS))
    for (j, i), count in counts.items():
        expected[j, i] = (count >= 3) * both[j, i] / totals[j] * (totals.mean() / totals[i]) ** 0.15
    assert learn(orders) == pytest.approx(1000 * expected, rel=1e-4)


@pytest.mark.parametrize(("people", "is_linked"), [(2, False), (3, True)])
def test_a_link_rests_on_three_people(people, is_linked):
    assert learn([(n % people, [0, 1]) for n in range(9)]).any() == is_linked


def test_one_persons_separate_orders_are_not_one():
    assert not learn([(person, [item]) for person in range(5) for item in (0, 1)]).any()
