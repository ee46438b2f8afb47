"""Bought together, buy again, trending and the weekly file, on a shop whose answers are known."""

import csv
import random

import pytest
from django.core.management import CommandError

from ratings.models import Item, Rater
from ratings.writing.catalogue import store_items
from ratings.writing.events import EventRow
from ratings.writing.opinions import store_ratings
from recommender.serving import lists
from recommender.serving.people import Person
from recommender.serving.rules import build_query
from recommender.training.runs import train
from tests import shop


def key(external_id):
    return Item.objects.get(external_id=external_id).pk


def ids(answer):
    return [result.item.external_id for result in answer.results]


def ask(limit=3, **options):
    return build_query({"limit": limit} | options)


@pytest.fixture
def tea_shop(db):
    """The same people buy both teapots, but never at once, and each with a strainer."""
    rng = random.Random(0)
    titles = {
        "red": "Teapot red",
        "blue": "Teapot blue",
        "strainer": "Strainer",
        "new": "Teapot new",
    }
    store_items({"external_id": id_, "title": title} for id_, title in titles.items())
    orders = [(user, pot) for user in range(30) for pot in ("red", "blue")]
    store_ratings(
        EventRow(str(user), item, "purchase", None, f"{user}{pot}")
        for user, pot in orders
        for item in [pot, f"filler{rng.randrange(30)}", *["strainer"] * (user % 2)]
    )
    train()


def test_what_is_bought_together_is_a_complement_not_a_near_copy(tea_shop):
    assert ids(lists.list_similar([key("red")], Person(), ask(1))) == ["blue"]
    assert ids(lists.list_together([key("red")], Person(), ask(1))) == ["strainer"]


def test_a_companion_names_the_item_that_it_goes_with(tea_shop):
    (result,) = lists.list_together([key("red"), key("new")], Person(), ask(1)).results
    reasons = [(reason.item.external_id, reason.link) for reason in result.because]
    assert (result.source, reasons) == ("together", [("red", "order")])


def test_an_item_with_no_orders_gets_similar_ones(tea_shop):
    assert set(ids(lists.list_together([key("new")], Person(), ask(2)))) == {"red", "blue"}


def test_a_new_variant_gets_its_products_companions_and_not_its_siblings(tea_shop):
    store_items({"external_id": id_, "group": "teapot"} for id_ in ("red", "blue", "new"))
    offered = ids(lists.list_together([key("new")], Person(), ask(100)))
    assert offered[0] == "strainer" and not {"red", "blue"} & set(offered)


def test_buy_again_lists_only_purchases_that_stand_and_were_not_disliked(db):
    store_ratings(
        [
            *(EventRow("u", "tea", "purchase", time) for time in (10, 20, 30)),
            *(EventRow("u", item, "purchase", 10) for item in ("pot", "sent back", "disliked")),
            EventRow("u", "sent back", "return", 20),
            EventRow("u", "seen", "view", 20),
            ("u", "disliked", 1, 20),
            ("u", "only rated", 5, 20),
        ]
    )
    assert ids(lists.recommend(Person.find("u"), ask(10, seen="only"))) == ["tea", "pot"]


def test_trending_leads_with_the_latest_craze(db):
    store_ratings(shop.simulate())
    train()
    (first,) = lists.list_trending(Person(), ask(1)).results
    assert (first.item.external_id, first.source) == (shop.LAST_CRAZE, "trending")


@pytest.fixture
def export(trained, manage, tmp_path):
    def run(name, *options):
        manage("recommend", "--all", "--output", tmp_path / name, *options)
        with (tmp_path / name).open(newline="") as file:
            return list(csv.DictReader(file))

    return run


def list_for(user, rows):
    return [row["item"] for row in rows if row["user"] == user]


def test_the_weekly_file_goes_on_from_the_earlier_ones(export, tmp_path):
    user, earlier = Rater.objects.first().external_id, []
    whole = list_for(user, export("whole", "--limit=6"))
    for week in range(3):
        assert list_for(user, export(f"{week}", "--limit=2", *earlier)) == whole[2 * week :][:2]
        earlier += ["--exclude-from", tmp_path / f"{week}"]


def test_the_weekly_file_takes_rules_and_gives_details(export):
    details = {"url": "https://x.example/a", "attributes": {"price": 2.5}}
    store_items([{"external_id": "horror0"} | details])
    rows = export("week", "--where=price<3", "--expand=item", "--attribute=price")
    found = {(row["item"], row["url"], row["attributes"], row["price"]) for row in rows}
    assert found == {("horror0", details["url"], '{"price": 2.5}', "2.5")}


def test_the_command_names_a_faulty_rule(export):
    with pytest.raises(CommandError, match="--where: No item has the attribute 'prize'"):
        export("week", "--where=prize<3")
