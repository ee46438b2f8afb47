import numpy as np
import pytest

from ratings.writing.opinions import store_ratings

LIST = "recommendations/"


@pytest.fixture(autouse=True)
def pair(trained):
    store_ratings([("a", "horror0", 5, None), ("a", "comedy0", 4, None), ("b", "comedy1", 5, None)])


def test_a_score_is_the_geometric_mean_of_each_users_chance(api):
    def chances(user):
        scores = {row["item"]: row["score"] for row in api.results(LIST, user=user, limit=99)}
        return {item: score / sum(scores.values()) for item, score in scores.items()}

    a, b, results = chances("a"), chances("b"), api.results(LIST, user=["a", "b"], limit=99)
    means = np.array([(a[row["item"]] * b[row["item"]]) ** 0.5 for row in results])
    assert {row["item"] for row in results} == a.keys() & b.keys()
    assert [row["score"] for row in results] == pytest.approx(means / means.max(), rel=1e-4)


def test_rules_and_pages_apply(api):
    whole, page = (
        [row["item"] for row in api.results(LIST, user=["a", "b"], category="western", **options)]
        for options in ({}, {"offset": 3, "limit": 2})
    )
    assert page == whole[3:5] and all(item.startswith("western") for item in whole)


def test_a_member_cannot_ask_for_others(client, owner):
    client.force_login(owner)
    assert client.get(f"/api/v1/{LIST}?user=a&user=b").status_code == 403


def test_too_many_users_are_refused(api):
    assert api("GET", LIST, user=list(range(51))).status_code == 400


def test_what_both_like_comes_before_what_one_loves_and_the_other_hates(api):
    for user, loved, hated in [("c", "horror", "comedy"), ("d", "comedy", "horror")]:
        opinions = [(loved, 5), (hated, 1), ("western", 4)]
        store_ratings(
            (user, f"{genre}{n}", value, None) for genre, value in opinions for n in (0, 1)
        )
    assert all(
        row["item"].startswith("western") for row in api.results(LIST, user=["c", "d"], limit=5)
    )
