"""Attributes, series and caps."""

import pytest

from ratings.writing.catalogue import store_items
from ratings.writing.opinions import store_ratings
from tests.library import BOOKS


def test_a_write_changes_the_attributes_that_it_names(api):
    api("POST", "items/", {"id": "a", "attributes": {"price": 1, "new": True, "tags": ["x"]}})
    item = api("PATCH", "items/a/", {"attributes": {"price": 2.5, "new": None}}).json()
    assert item["attributes"] == {"price": 2.5, "tags": ["x"]}


def test_one_batch_may_change_an_item_twice(api):
    api("POST", "items/", [{"id": "a", "attributes": {name: 1}} for name in "xy"])
    assert api("GET", "items/a/").json()["attributes"] == {"x": 1, "y": 1}


@pytest.mark.parametrize(("value", "outcome"), [(1, "unchanged"), (True, "updated")])
def test_only_a_real_change_counts_as_one(api, value, outcome):
    api("POST", "items/", {"id": "a", "attributes": {"x": 1}})
    assert api("POST", "items/", [{"id": "a", "attributes": {"x": value}}]).json()[outcome] == 1


def test_group_and_position_come_back(api):
    item = api("POST", "items/", {"id": "a", "group": "Saga", "position": 2}).json()
    assert (item["group"], item["position"]) == ("Saga", 2)


@pytest.mark.parametrize(
    "attributes",
    [
        [],
        "red",
        None,
        {"x": {}},
        {"x": [1]},
        {"": 1},
        {"x": "\0"},
        {"\ud800": 1},
        {"x": 1e300},
        {"x": "a" * 100_001},
        {str(n): n for n in range(201)},
    ],
)
def test_attributes_of_another_shape_are_refused(api, attributes):
    response = api("POST", "items/", {"id": "a", "attributes": attributes})
    assert response.status_code == 400 and response.json()["errors"][0]["field"] == "attributes"


def test_attributes_cannot_pass_the_limit_by_instalments(api):
    first, second = ({f"{prefix}{n}": n for n in range(150)} for prefix in "ab")
    api("POST", "items/", {"id": "a", "attributes": first})
    assert api("PATCH", "items/a/", {"attributes": second}).status_code == 400


@pytest.fixture
def reader(db):
    store_items(dict(book, attributes={'"cover"': "hard"}) for book in BOOKS[:3])
    store_items(BOOKS)
    store_ratings([("reader", "tide1", 5, None)])


def count(results, prefixes):
    return sum(result["item"].startswith(prefixes) for result in results)


@pytest.mark.parametrize(
    ("rules", "prefixes", "expected"),
    [
        ({}, "tide", 4),
        ({"series": "next"}, "tide", 1),
        ({"max_per": "creator:3"}, ("tide", "marsh"), 3),
        ({"max_per": ["creator:3", "group:1"]}, "tide", 1),
        ({"max_per": '"cover":1'}, ("tide2", "tide3"), 1),
    ],
)
def test_rules_hold_for_a_user_and_for_a_basket(api, reader, rules, prefixes, expected):
    basket = api("POST", "recommendations/", {"ratings": [{"item": "tide1"}], **rules}).json()
    for results in (api.results("recommendations/", user="reader", **rules), basket["results"]):
        assert len(results) == 10 and count(results, prefixes) == expected


def test_capped_pages_join_without_gaps_or_repeats(api, reader):
    def page(**more):
        return api.results("recommendations/", user="reader", max_per="creator:2", **more)

    assert [row for n in range(0, 28, 4) for row in page(limit=4, offset=n)] == page(limit=99)


def test_a_reason_names_its_link(api, reader):
    assert api.results("recommendations/", user="reader")[0]["because"][0]["link"] == "series"


@pytest.mark.parametrize(
    "rule",
    [{"series": "last"}, *({"max_per": t} for t in ("creator", "creator:0", "nope:1", '"$[0]:1'))],
)
def test_a_bad_rule_is_refused_by_name(api, reader, rule):
    response = api("GET", "popular/", **rule)
    assert response.status_code == 400 and response.json()["errors"][0]["field"] in rule
