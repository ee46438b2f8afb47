import pytest

from ratings.models import Rater, Rating, Revision, Scale


@pytest.fixture
def item(api):
    api("POST", "items/", {"id": "a"})


def problems(response):
    assert response.status_code == 400, response.text
    return [(error["position"], error["field"]) for error in response.json()["errors"]]


def test_zero_is_a_rating(api, item):
    Scale.parse("0:10").save()
    api("POST", "ratings/", {"user": "u", "item": "a", "rating": 0})
    assert [row["rating"] for row in api.results("ratings/")] == [0]


def test_an_older_rating_or_a_purchase_never_overwrites(api, item):
    newest = {"user": "u", "item": "a", "rating": 4.5, "timestamp": "2020-01-02T00:00:00Z"}
    assert api("POST", "ratings/", newest | {"timestamp": 1577923200000}).json() == newest
    for later in [
        {"rating": 1, "timestamp": "2020-01-02T00:30+01:00"},
        {"rating": 1, "timestamp": None},
        {},
    ]:
        assert api("POST", "ratings/", {"user": "u", "item": "a"} | later).json() == newest


def test_a_batch_is_stored_whole_or_refused_with_every_position(api, item):
    good = {"user": "u", "item": "a", "rating": 3}
    batch = [good, good | {"rating": 6}, good, good | {"timestamp": "2999-01-01", "user": ""}, 5]
    assert problems(api("POST", "ratings/", batch)) == [
        (1, "rating"),
        (3, "user"),
        (3, "timestamp"),
        (4, None),
    ]
    batch = [good | {"item": "b"}, good | {"rating": 9}, {"item": "a"}, None]
    assert problems(api("POST", "ratings/", batch)) == [
        (0, "item"),
        (1, "rating"),
        (2, "user"),
        (3, None),
    ]
    assert not Rater.objects.exists()


def test_a_batch_may_have_ten_thousand_rows(api):
    rows = [{"user": n % 100, "item": n // 100} for n in range(10_001)]
    assert "10000" in api("POST", "ratings/", rows).json()["detail"]
    assert api("POST", "ratings/", rows[1:], unknown_items="create").json()["created"] == 10_000
    assert api("POST", "items/", [{"id": n} for n in range(10_000)]).json()["created"] == 9_899


def test_unknown_items_can_be_skipped(api, item):
    rows = [{"user": "u", "item": "a"}, {"user": "u", "item": "b"}]
    counts = api("POST", "ratings/", rows, unknown_items="skip").json()
    assert counts == {"created": 1, "updated": 0, "unchanged": 0, "skipped": 1}


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(
            ("rating", v)
            for v in ["NaN", "Infinity", "1e999", "1" + "0" * 400, '"4"', "true", "[4]"]
        ),
        *(
            ("user", v)
            for v in ['"a\\u0000"', '"\\ud800"', "1.5", "true", "null", "{}", f'"{"x" * 201}"']
        ),
        *(
            ("timestamp", v)
            for v in ["NaN", '"yesterday"', "1e20", "-1e20", '"0001-01-01T00:00+01:00"']
        ),
        ("ratng", "4"),
    ],
)
def test_a_bad_value_names_its_field(api, item, field, value):
    body = f'{{"user": "u", "item": "a", "{field}": {value}}}'
    assert problems(api("POST", "ratings/", body)) == [(None, field)]


@pytest.mark.parametrize(
    "fields",
    [
        {"title": 5},
        {"title": "a\0"},
        {"categories": "x"},
        {"categories": ["a|b"]},
        {"year": 10**6},
        {"hidden": "no"},
        {"url": "javascript:x"},
    ],
)
def test_a_bad_item_names_its_field(api, fields):
    assert problems(api("POST", "items/", {"id": "a"} | fields)) == [(None, *fields)]


@pytest.mark.parametrize(
    ("body", "status"),
    [("[" * 100_000, 400), ("{", 400), (" " * (17 << 20), 413)],
    ids=["deep", "broken", "huge"],
)
def test_a_bad_body_is_refused(api, body, status):
    response = api("POST", "ratings/", body)
    assert (response.status_code, response.json()["errors"][0]["field"]) == (status, "body")


AMELIE = {"id": "a", "title": "Amélie", "categories": ["x"], "aliases": ["imdb:tt1"], "year": 2001}


@pytest.fixture
def hide_amelie(api):
    """Store the item, and return a function that updates just one of its fields."""
    assert api("POST", "items/", AMELIE).status_code == 201
    return lambda: api("POST", "items/", {"id": "a", "hidden": True})


def test_an_update_leaves_omitted_fields(hide_amelie):
    assert (AMELIE | {"hidden": True}).items() <= hide_amelie().json().items()


def test_repeating_an_item_causes_no_retraining(api, hide_amelie):
    hide_amelie()
    revision = str(Revision.load())
    assert api("POST", "items/", [AMELIE]).json()["unchanged"] == 1
    assert str(Revision.load()) == revision


def test_a_search_finds_an_updated_item_without_its_accents(api, hide_amelie):
    hide_amelie()
    assert len(api.results("items/", search="amelie", category="x")) == 1


@pytest.fixture
def sci_fi(api):
    """A category of one item, which one user has bought."""
    api("POST", "items/", {"id": "a", "categories": ["Sci/Fi"]})
    api("POST", "ratings/", {"user": "u", "item": "a"})


def test_a_category_cannot_take_anothers_name(api, sci_fi):
    assert api("POST", "categories/", {"name": "Taken"}).status_code == 201
    assert problems(api("PATCH", "categories/Sci/Fi/", {"name": "Taken"})) == [(None, "name")]


def test_a_renamed_category_keeps_its_items(api, sci_fi):
    assert api("PATCH", "categories/Sci/Fi/", {"name": "SF"}).json()["item_count"] == 1


def test_deleting_a_category_leaves_its_items(api, sci_fi):
    api("PATCH", "categories/Sci/Fi/", {"name": "SF"})
    api("DELETE", "categories/SF/")
    assert api("GET", "items/a/").json()["categories"] == []


def test_deleting_a_user_erases_their_ratings(api, sci_fi):
    api("DELETE", "users/u/")
    assert not Rating.objects.exists()


def test_following_next_reads_a_collection_once(api, rated):
    page, seen = api("GET", "items/", limit=5).json(), []
    while seen.extend(page["results"]) or page["next"]:
        page = api.client.get(page["next"]).json()
    assert len({item["id"] for item in seen}) == len(seen) == 36


def test_a_missing_slash_is_an_error_not_a_redirect(api):
    response = api("POST", "ratings", {})
    assert response.status_code == 404 and "slash" in response.json()["detail"]


def test_a_batch_says_which_rows_were_not_applied(api, item):
    row = {"user": "u", "item": "a", "rating": 5}
    api("POST", "ratings/", row)
    rows = [row | {"item": "unknown"}, row | {"rating": 1, "timestamp": None}]
    answer = api("POST", "ratings/", rows, unknown_items="skip").json()
    (conflict,) = answer["not_applied"]
    assert (answer["unchanged"], conflict["position"]) == (0, 1)
    assert conflict["message"].startswith("Kept 5 instead of 1, because a row with no time")


def test_one_rating_that_was_not_applied_says_why(api, item):
    row = {"user": "u", "item": "a", "rating": 5}
    assert "Recsite-Not-Applied" not in api("POST", "ratings/", row)
    answer = api("POST", "ratings/", row | {"rating": 1, "timestamp": "2020-01-01"})
    assert answer["Recsite-Not-Applied"] == "Kept 5 instead of 1, because there is a newer rating."


def test_the_very_next_rating_is_checked_against_a_new_scale(api, item):
    rating = {"user": "u", "item": "a", "rating": 9}
    assert api("POST", "ratings/", rating).status_code == 400
    Scale.parse("0:10").save()
    assert api("POST", "ratings/", rating).status_code == 201
