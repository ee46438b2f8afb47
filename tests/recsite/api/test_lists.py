"""What users of other recommenders have complained of, on every list."""

import pytest

from ratings.models import Rating
from recommender.engine.ranking.filters import Query
from recommender.serving.lists import recommend
from recommender.training.runs import train
from tests.club import ids, person

LISTS = ["recommendations", "basket", "popular", "similar"]


@pytest.fixture(params=[f"{name}-{when}" for name in LISTS for when in ("trained", "untrained")])
def ranked(request, api, rated):
    """The items of one kind of list, for a user who has rated horror0."""
    name, when = request.param.split("-")
    api("POST", "ratings/", {"user": "me", "item": "horror0", "rating": 5})
    if when == "trained":
        train()

    def fetch(**query):
        query = {"user": "me", "limit": 100} | query
        if name == "basket":
            body = {"ratings": [{"item": "horror0"}], "limit": query.pop("limit")}
            results = api("POST", "recommendations/", body, **query).json()["results"]
        else:
            results = api.results(
                f"{name}/", **query, **({"item": "horror0"} if name == "similar" else {})
            )
        return [result["item"] for result in results]

    return fetch


def test_an_item_leaves_the_list_as_soon_as_it_is_ineligible(api, ranked):
    a, b, c, d, *rest = ranked()
    api("POST", "ratings/", {"user": "me", "item": a, "rating": 3})
    api("POST", "dismissals/", {"user": "me", "item": b})
    api("PATCH", f"items/{c}/", {"hidden": True})
    api("DELETE", f"items/{d}/")
    assert sorted(ranked()) == sorted(rest) and len(rest) == 31
    assert set(ranked(include_seen="true")) - {"horror0"} == {a, *rest}


def test_catalogue_edits_count_at_once(api, ranked):
    ranked()
    api("PATCH", "items/comedy1/", {"categories": ["fresh"]})
    api("POST", "items/", {"id": "new", "categories": ["fresh"]})
    assert sorted(ranked(category="fresh")) == ["comedy1", "new"]
    assert "comedy1" not in ranked(category="comedy") and "new" in ranked()
    assert api.results("similar/", item="new")[0]["item"] == "comedy1"


def test_pages_neither_overlap_nor_skip(ranked):
    pages = [item for offset in range(0, 44, 4) for item in ranked(limit=4, offset=offset)]
    assert pages == ranked() and len(set(pages)) == 35


@pytest.mark.parametrize(("limit", "expected"), [(5, 5), (21, 21), (30, 21)])
def test_a_filtered_list_has_exactly_as_many_as_it_can(ranked, limit, expected):
    excluded = ["comedy0", "western1", "western2", "no such item"]
    items = ranked(limit=limit, category=["comedy", "western"], exclude=excluded)
    assert len(items) == expected
    assert not any(item in excluded or "horror" in item for item in items)


@pytest.mark.parametrize("path", ["recommendations/", "popular/", "items/", "ratings/"])
@pytest.mark.parametrize(
    "query",
    [{"category": "opera"}, {"category": ""}, {"categroy": "x"}, {"limit": 0}, {"limit": [1, 2]}],
)
def test_no_filter_is_silently_ignored(api, path, query):
    response = api("GET", path, **query)
    assert (response.status_code, response.json()["errors"][0]["field"]) == (400, *query)


def post_basket(api):
    basket = [{"item": "comedy0", "rating": 5}, {"item": "horror0", "rating": 1}]
    rows = [row | {"timestamp": None} for row in basket]
    return api("POST", "recommendations/", {"ratings": rows}).json()


def test_the_api_gives_the_same_list_as_the_function(api, trained):
    answer = post_basket(api)

    expected = recommend(person(comedy0=5, horror0=1), Query()).results
    assert answer["model"] == trained.pk
    assert [result["item"] for result in answer["results"]] == ids(expected)
    first = answer["results"][0]
    assert first["because"][0]["title"] == "Comedy 0"
    assert first["predicted_rating"] == expected[0].prediction.rating


def test_a_basket_is_not_stored(api, trained):
    before = api("GET", "ratings/").json()["count"]
    assert post_basket(api)["results"]
    assert api("GET", "ratings/").json()["count"] == before


def test_without_dates_an_unknown_user_gets_the_popular_list(api, rated):
    Rating.objects.update(timestamp=None)
    train()
    assert api.results("recommendations/", user="nobody") == api.results("popular/")


def test_predictions_come_in_the_order_asked(api, trained):
    horror, comedy = api.results("predictions/", user="member0", item=["horror0", "comedy5"])
    assert horror["interval"][0] < horror["predicted_rating"] <= horror["interval"][1]
    assert horror["like_probability"] > comedy["like_probability"]


def test_an_unknown_item_has_no_prediction(api, trained):
    assert api("GET", "predictions/", item="nothing").status_code == 404


def test_a_started_run_reports_its_progress(api, rated, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        started = api("POST", "training-runs/")
    assert (started.status_code, started.json()["progress"]) == (202, 0)
    runs = api.results("training-runs/")
    assert [(run["status"], run["progress"]) for run in runs] == [("done", 1)]


def test_starting_a_run_twice_trains_once(api, rated, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        started = api("POST", "training-runs/")
        assert api("POST", "training-runs/").json()["id"] == started.json()["id"]
    assert [run["status"] for run in api.results("training-runs/")] == ["done"]
