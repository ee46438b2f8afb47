"""Filters, caps and promotions, on a small catalogue whose right answers can be enumerated."""

import operator
import random

import pytest

from ratings.writing.catalogue import store_items
from ratings.writing.opinions import store_ratings

ROUTES = ["recommendations/?user=u", "popular/?user=u", "trending/?user=u"]
ROUTES += ["similar/?item=anchor", "together/?item=anchor"]
COMPARISONS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt}
COMPARISONS |= {">=": operator.ge}


def describe(n):
    return {
        "external_id": str(n),
        "year": 2000 + n % 3,
        "creator": ["Ida Lund", "Lee Park; Ida Lund", "Acme"][n % 3],
        "categories": ["Sale"] if n >= 30 else ["Plain"],
        "attributes": {"price": n, "colour": ["Red", "Blue"][n % 2], "tags": [f"t{n % 5}", "all"]}
        | ({"new": n < 5, "added": f"2024-{n + 1:02}-15"} if n < 10 else {}),
    }


@pytest.fixture(autouse=True)
def catalogue(db):
    store_items([*map(describe, range(40)), {"external_id": "anchor"}])
    store_ratings([("u", "anchor", None, None)])


@pytest.fixture
def offer(api):
    def run(**rules):
        results = api.results("recommendations/", user="u", **{"limit": 100} | rules)
        return [int(result["item"]) for result in results]

    return run


@pytest.mark.parametrize("sign", COMPARISONS)
def test_a_number_is_compared_as_python_compares_it(offer, sign):
    assert sorted(offer(where=f"price{sign}20")) == [
        n for n in range(40) if COMPARISONS[sign](n, 20)
    ]


@pytest.mark.parametrize(
    ("rules", "holds"),
    [
        (["colour=red"], lambda n: n % 2 == 0),
        (["colour != Red", "price<9.5"], lambda n: n % 2 and n < 10),
        (["tags=t1"], lambda n: n % 5 == 1),
        (["tags!=all"], lambda n: False),
        (["new=false"], lambda n: 5 <= n < 10),
        (["new!=true"], lambda n: n >= 5),
        (["added<=2024-03"], lambda n: n < 3),
        (["creator=Lund, Ida"], lambda n: n % 3 < 2),
        (["year>=2002"], lambda n: n % 3 == 2),
        (["colour=green"], lambda n: False),
    ],
)
def test_conditions_on_text_lists_flags_dates_and_fields(offer, rules, holds):
    assert sorted(offer(where=rules)) == list(filter(holds, range(40)))


@pytest.mark.parametrize("route", ROUTES)
def test_every_list_takes_the_rules(api, route):
    path, _, first = route.partition("?")
    rules = {"where": "price>25", "exclude_category": "Sale", "max_per": "colour:1"}
    results = api.results(path, **dict([first.split("=")]), **rules, expand="item")
    assert sorted(result["details"]["attributes"]["colour"] for result in results) == [
        "Blue",
        "Red",
    ]
    assert all(26 <= int(result["item"]) < 30 for result in results)


def test_a_basket_takes_its_user_and_rules_in_the_body(api):
    body = {"user": "u", "ratings": [{"item": "0"}], "where": "price!=1", "limit": 100}
    offered = {row["item"] for row in api("POST", "recommendations/", body).json()["results"]}
    assert offered == set(map(str, range(2, 40)))


def test_a_promotion_has_its_places_in_every_ten(offer):
    offered = offer(promote="Sale:3")
    assert [sum(n >= 30 for n in offered[at : at + 10]) for at in (0, 10, 20)] == [3, 3, 3]


def test_variants_take_one_place_unless_groups_are_capped(offer):
    store_items([{"external_id": str(n), "group": "mug"} for n in range(5)])
    assert (len(offer()), len(offer(max_per="group:3"))) == (36, 38)


def test_a_variant_that_meets_the_rules_stands_for_its_product(offer):
    store_items([{"external_id": str(n), "group": "mug"} for n in range(5)])
    assert offer(where=["colour=blue", "price<5"]) in ([1], [3])


def test_volumes_are_not_variants(offer):
    store_items([{"external_id": str(n), "group": "saga", "position": n + 1} for n in range(5)])
    assert len(offer()) == 40


@pytest.mark.parametrize("seed", range(5))
def test_pages_join_without_gaps_or_repeats(offer, seed):
    rng = random.Random(seed)
    store_items([{"external_id": str(n), "group": str(rng.randrange(25))} for n in range(40)])
    rules = {"promote": f"Sale:{rng.randint(1, 10)}", "max_per": f"colour:{rng.randint(3, 15)}"}
    size = rng.randint(1, 7)
    pages = [offer(limit=size, offset=start, **rules) for start in range(0, 40, size)]
    assert [n for page in pages for n in page] == offer(**rules)


@pytest.mark.parametrize(
    ("option", "values", "message"),
    [
        ("where", ["price"], "Write 'price' as"),
        ("where", ["price<"], "Write 'price<' as"),
        ("where", ["price==3"], "Write 'price==3' as"),
        ("where", ["price<cheap"], "needs a number"),
        ("where", ["price<1,5"], "needs a number"),
        ("where", ["creator<5"], "needs a number"),
        ("where", ["prize<3"], "No item has the attribute 'prize'"),
        ("where", ["price<3"] * 21, "up to 20"),
        ("where", ["colour=" + "a" * 500], "up to 500 characters"),
        ("promote", ["Sale"], "a name and a count"),
        ("promote", ["Nope:1"], "no category 'Nope'"),
        ("promote", ["Sale:6", "Plain:5"], "up to 10 of each ten"),
        ("exclude_category", ["Nope"], "no category 'Nope'"),
    ],
)
def test_a_faulty_rule_is_named(api, option, values, message):
    response = api("GET", "popular/", **{option: values})
    (error,) = response.json()["errors"]
    assert (response.status_code, error["field"]) == (400, option) and message in error["message"]


def test_another_variant_of_what_someone_has_comes_last(offer):
    store_items([{"external_id": id_, "group": "mug"} for id_ in ("anchor", "0")])
    assert offer()[-1] == 0


def test_a_number_that_was_sent_as_text_is_compared_as_one(offer):
    store_items([{"external_id": "39", "attributes": {"price": "0.50"}}])
    assert sorted(offer(where="price<1")) == [0, 39]


def test_a_short_strip_has_a_promoted_place(offer):
    assert offer(promote="Sale:1", limit=3)[2] >= 30
