"""Worked examples of what is credited to a list, and of an experiment's figures."""

import time

import pytest

from placements import counting
from placements.experiments import Verdict
from placements.models import DAY, DailyTotal, LastCount, Placement, ServedList
from placements.recording import Served, store_records
from ratings.models import Item
from ratings.writing.catalogue import store_items
from ratings.writing.events import EventRow
from ratings.writing.opinions import store_ratings

START = (time.time() // DAY - 10) * DAY


@pytest.fixture
def strip(db):
    store_items([{"external_id": "tea"}, {"external_id": "pot"}, {"external_id": "saw"}])
    return Placement.objects.create(name="strip")


def serve(placement, id_="1", user="u", day=0, is_held_back=False):
    items = list(Item.objects.keys_of(["tea", "pot"]).values())
    store_records([Served(id_, placement.pk, user, START + day * DAY, items, True, is_held_back)])


def act(type_, day, item="tea", user="u", **details):
    store_ratings([EventRow(user, item, type_, START + day * DAY, **details)])


def add_up(placement, *names):
    counting.count()
    return tuple(sum(placement.totals.values_list(name, flat=True)) for name in names)


def test_an_item_is_clicked_once_in_a_list(strip):
    serve(strip)
    serve(strip, "2")
    for day, item in [(0.1, "tea"), (0.2, "tea"), (0.3, "pot")]:
        act("view", day, item, list="1")
    assert add_up(strip, "lists", "clicks") == (2, 2) and strip.totals.get().click_rate == 0.5


@pytest.mark.parametrize(
    ("purchase", "counts"),
    [
        ({"day": 6}, True),
        ({"day": 9, "list": "1"}, True),
        ({"day": 2, "list": "1", "user": "", "order": "guest"}, True),
        ({"day": 9}, False),
        ({"day": 0.5}, False),
        ({"day": 2, "item": "pot"}, False),
        ({"day": 2, "user": "v"}, False),
    ],
    ids=str,
)
def test_a_purchase_counts_if_it_names_the_list_or_soon_follows_a_click(strip, purchase, counts):
    serve(strip)
    act("view", 1, list="1")
    act("purchase", quantity=2, price=3.5, **purchase)
    assert add_up(strip, "purchases", "revenue") == ((1, 7) if counts else (0, 0))


def test_a_purchase_goes_to_the_last_click_alone(strip):
    later = Placement.objects.create(name="later")
    for day, placement in enumerate([strip, later]):
        serve(placement, placement.name, day=day)
        act("view", day + 0.1, list=placement.name)
    act("purchase", 3)
    assert (add_up(strip, "purchases"), add_up(later, "purchases")) == ((0,), (1,))


def test_a_view_of_an_item_that_the_list_lacked_is_no_click(strip):
    serve(strip)
    act("view", 1, item="saw", list="1")
    assert add_up(strip, "clicks") == (0,)


def test_an_empty_list_is_not_counted(strip):
    store_records([Served("1", strip.pk, "u", START, [], True, False)])
    assert add_up(strip, "lists") == (0,)


def test_a_purchase_that_is_sent_again_can_name_its_list(strip):
    serve(strip)
    act("purchase", 1, order="7")
    act("purchase", 1, order="7", list="1")
    assert add_up(strip, "purchases") == (1,)


def test_a_sale_after_a_return_raises_the_counter(strip):
    serve(strip)
    for day, type_ in enumerate(["purchase", "return", "purchase"], 1):
        act(type_, day, list="1")
        counting.count()
    assert Placement.objects.get(pk=strip.pk).counters["purchases"] == {"total": 1, "rises": 2}


def test_a_return_lowers_the_total_but_not_the_counter(strip, api):
    serve(strip)
    act("purchase", 1, list="1")
    counting.count()
    act("return", 2)
    assert add_up(strip, "purchases") == (0,)
    assert (
        'recsite_placement_purchases_total{placement="strip"} 1.0'
        in api.client.get("/metrics").text
    )


@pytest.mark.parametrize(("value", "day", "likes"), [(5, 0.01, 1), (2, 0.01, 0), (5, 0.5, 0)])
def test_a_like_counts_with_no_click_only_just_after_the_list(strip, value, day, likes):
    serve(strip)
    store_ratings([("u", "tea", value, START + day * DAY)])
    assert add_up(strip, "likes") == (likes,)


def test_old_lists_are_kept_only_as_totals(strip, settings):
    settings.RECSITE_VIEW_DAYS = 5
    serve(strip)
    counting.count_if_due()
    LastCount.objects.update(seconds=0)
    counting.count_if_due()
    assert not ServedList.objects.exists() and DailyTotal.objects.get().lists == 1


def test_each_person_counts_once_with_all_that_they_bought_in_a_week(strip):
    Placement.objects.update(held_back_percent=50, started_at=START, goal="revenue")
    for id_, (user, day, is_held_back) in enumerate(
        [("u", 1, False), ("u", 2, True), ("v", 1, True), ("w", 1, False), ("late", 9, True)]
    ):
        serve(strip, str(id_), user, day, is_held_back)
    for day, price in [(0.5, 100), (2, 4), (7.9, 2), (8.1, 100)]:
        act("purchase", day, "pot", price=price)
    counting.count()
    verdict = Verdict.read(Placement.objects.get(name="strip"))
    assert (verdict.usual, verdict.held_back, verdict.waiting) == ((2, 1, 3, 9), (1, 0, 0, 0), 1)
    assert verdict.headline == "Too early to tell"


def test_an_experiment_ends_when_its_first_lists_expire(settings):
    settings.RECSITE_VIEW_DAYS = 5
    placement = Placement(pk=1, held_back_percent=90, started_at=START)
    assert not any(placement.holds_back(str(n)) for n in range(20))
