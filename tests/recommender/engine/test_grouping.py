import numpy as np

from recommender.engine import grouping
from recommender.engine.grouping import group_items
from tests.matrices import from_dense


def two_audiences():
    """Items 0 to 39 and items 40 to 79 have no rater in common."""
    chosen = np.random.default_rng(0).random((200, 80)) < 0.5
    chosen[:100, 40:] = chosen[100:, :40] = False
    return from_dense(np.where(chosen, 1, np.nan))


def as_sets(groups):
    return {(group.category, frozenset(group.members.tolist())) for group in groups}


HALVES = [frozenset(range(40)), frozenset(range(40, 80))]


def test_items_with_no_category_are_clustered_by_audience():
    assert as_sets(group_items(two_audiences(), [])) == {(None, half) for half in HALVES}


def test_a_large_category_is_split_by_audience():
    groups = group_items(two_audiences(), [np.arange(80)], max_members=50)
    assert as_sets(groups) == {(0, half) for half in HALVES}


def test_identical_items_are_still_split_to_size():
    groups = group_items(from_dense(np.ones((3, 25))), [np.arange(25)], max_members=10)
    assert max(len(group.members) for group in groups) <= 10
    assert sorted(np.concatenate([group.members for group in groups])) == list(range(25))


def test_an_item_may_be_in_several_groups():
    groups = group_items(from_dense(np.ones((3, 3))), [np.array([0, 1]), np.array([1, 2])])
    assert as_sets(groups) == {(0, frozenset({0, 1})), (1, frozenset({1, 2}))}


def test_a_rarely_rated_item_is_in_no_group():
    matrix = from_dense([[1, 1, np.nan], [1, 1, 1], [1, 1, 1]])
    groups = group_items(matrix, [np.array([0, 1]), np.array([1, 2]), np.array([2])])
    assert as_sets(groups) == {(0, frozenset({0, 1})), (1, frozenset({1}))}


def test_past_the_largest_a_category_needs_items_of_its_own(monkeypatch):
    monkeypatch.setattr(grouping, "OWN_NETWORKS", 1)
    tags = [np.arange(5), np.arange(40), np.arange(30, 65), np.arange(60, 70)]
    groups = group_items(two_audiences(), tags)
    assert [group.category for group in groups] == [1, 2, None]
    assert set(groups[2].members) == set(range(65, 80))
