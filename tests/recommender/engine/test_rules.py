"""Series and caps, each beside a plain enumeration."""

from collections import Counter

import numpy as np
import pytest

from recommender.engine.data.series import NO_GROUP, Series
from recommender.engine.ranking.order import Cap, Promotion, pick_capped, pick_spread
from recommender.engine.sparse import SparseRows

ITEMS = 40


@pytest.fixture(params=range(10))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def series(rng):
    positions = rng.choice([np.nan, 0, 1, 2, 2.5, 3, 4, 7], ITEMS)
    return Series(rng.integers(NO_GROUP, 5, ITEMS), positions)


def list_volumes(series):
    """Return each series as a list of volumes in reading order, each a set of editions."""
    found = []
    for group in range(5):
        items = [n for n in range(ITEMS) if series.groups[n] == group and series.positions[n] >= 0]
        order = sorted({series.positions[n] for n in items}, key=lambda p: (p in (0, 2.5), p))
        found.append([{n for n in items if series.positions[n] == place} for place in order])
    return found


def test_the_next_volume_is_the_first_that_was_not_had(series, rng):
    had = rng.permutation(ITEMS)[:15]
    unread = ([v for v in volumes if v.isdisjoint(had)] for volumes in list_volumes(series))
    assert set(series.list_next(had)) == set().union(*(left[0] for left in unread if left))


def test_a_sequel_directly_follows_its_volume(series):
    expected = {
        (item, sequel)
        for volumes in list_volumes(series)
        for n in range(len(volumes) - 1)
        for item in volumes[n]
        for sequel in volumes[n + 1]
    }
    assert set(zip(*series.find_sequels(np.arange(ITEMS)), strict=True)) == expected


def test_the_prequels_are_all_that_come_before_a_volume_had(series, rng):
    had = rng.permutation(ITEMS)[:8]
    expected = {
        item
        for volumes in list_volumes(series)
        for n, volume in enumerate(volumes)
        if not volume.isdisjoint(had)
        for item in set().union(*volumes[:n])
    }
    assert set(series.find_prequels(had)[1]) == expected


@pytest.mark.parametrize("count", [1, 5, 100])
def test_caps_pass_over_exactly_the_items_that_would_exceed_them(rng, count):
    scores, eligible = rng.random(ITEMS), rng.random(ITEMS) < 0.8
    facets = [rng.random((ITEMS, 4)) < 0.4 for _ in range(2)]
    expected = []
    for item in np.argsort(-scores):
        if eligible[item] and all(f[[*expected, item]].sum(axis=0).max() <= 2 for f in facets):
            expected.append(item)
    caps = [Cap(SparseRows.build(*np.nonzero(facet)), 2) for facet in facets]
    assert pick_capped(scores, eligible, count, caps).tolist() == expected[:count]


def test_a_spread_list_keeps_every_item_and_caps_its_first_run(rng):
    creators = np.append(np.zeros(20, int), np.arange(20))
    scores = rng.random(ITEMS) + (creators == 0)
    caps = [Cap(SparseRows.build(np.arange(ITEMS), creators), 3)]
    items = pick_spread(scores, np.ones(ITEMS, bool), ITEMS, caps, run=10)
    assert sorted(items) == list(range(ITEMS)) and Counter(creators[items[:10]])[0] == 3


def test_promotions_get_their_places_while_they_have_items(rng):
    scores, everything = rng.random(ITEMS), np.ones(ITEMS, bool)
    promotions = [Promotion(rng.random(ITEMS) < 0.3, least) for least in rng.integers(1, 6, 2)]
    items = pick_capped(scores, everything, ITEMS, [], promotions)
    assert sorted(items) == list(range(ITEMS))
    for members, least in promotions:
        for start in range(0, ITEMS, 10):
            is_member = members[items[start:]]
            assert is_member[:10].sum() >= min(least, is_member.sum())


def test_a_promotion_that_is_met_anyway_moves_nothing(rng):
    scores, everything = rng.random(ITEMS), np.ones(ITEMS, bool)
    items = pick_capped(scores, everything, ITEMS, [], [Promotion(everything, 3)])
    assert items.tolist() == np.argsort(-scores).tolist()
