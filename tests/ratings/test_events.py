"""Storing events: repeats, orders, guests and returns."""

import random
import re

import pytest
from django.db import connection

from ratings.models import Event, Item, Rater, Rating, Revision
from ratings.writing import staging
from ratings.writing.counts import Counts
from ratings.writing.duplicates import link_account
from ratings.writing.erasure import erase_raters
from ratings.writing.events import EventRow, erase_events, prune_views, read_rows
from ratings.writing.opinions import erase_ratings, replace_rating, store_ratings
from recommender.queries import fetch
from tests.records import stored, stored_events

pytestmark = pytest.mark.django_db


@pytest.fixture(params=["inline", "staged"], autouse=True)
def path(request, monkeypatch):
    if request.param == "staged":
        monkeypatch.setattr(staging, "INLINE_ROWS", 0)
        monkeypatch.setattr(staging, "BATCH_ROWS", 2)


def buy(time, order="", quantity=None, price=None, user="u"):
    return EventRow(user, "tea", "purchase", time, order, quantity, price)


def send_back(time, order="", quantity=None, user="u"):
    return EventRow(user, "tea", "return", time, order, quantity)


def list_standing():
    return [row.timestamp for row in read_rows(Event.objects.standing().order_by("timestamp"))]


def test_the_same_pair_at_another_time_is_another_purchase():
    store_ratings([("u", "tea", None, 20)])
    assert store_ratings([("u", "tea", None, 10), ("u", "tea", None, 20)]) == Counts(1, 0, 1)
    assert stored_events() == [buy(10), buy(20)]
    assert stored() == {("u", "tea", None, 20)}


@pytest.mark.parametrize(
    "event",
    [buy(5), buy(None), buy(5, "1", user=""), EventRow("u", "tea", "view", 5), send_back(5)],
)
def test_the_same_event_sent_twice_is_stored_once(event):
    assert store_ratings([event, event]) == Counts(created=1, unchanged=1)
    revision = str(Revision.load())
    assert store_ratings([event]) == Counts(unchanged=1)
    assert (stored_events(), str(Revision.load())) == ([event], revision)


def test_with_an_order_an_event_is_the_same_whatever_its_time():
    store_ratings([buy(10, "1", 2)])
    assert store_ratings([buy(99, "1", 2)]) == Counts(unchanged=1)
    assert (stored_events(), stored()) == ([buy(10, "1", 2)], {("u", "tea", None, 10)})


def test_two_people_may_have_orders_with_one_id():
    assert store_ratings([buy(1, "1", user=user) for user in ("u", "v", "")]).created == 3


def test_an_orders_different_lines_for_one_item_add_up():
    store_ratings([buy(10, "1", 1, 6), buy(10, "1", 3, 2), buy(11, "1", 3, 2)])
    assert stored_events() == [buy(10, "1", 4, 3)]


def test_sending_an_event_again_corrects_its_quantity_and_keeps_its_price():
    store_ratings([buy(10, "1", 2, 3.5)])
    assert store_ratings([buy(10, "1", 5)]) == Counts(updated=1)
    assert stored_events() == [buy(10, "1", 5, 3.5)]


@pytest.mark.parametrize("step", [1, -1])
def test_a_purchase_known_by_its_time_alone_is_the_one_in_the_order(step):
    for row in [("u", "tea", None, 10), buy(10, "1", 2)][::step]:
        store_ratings([row])
    assert stored_events() == [buy(10, "1", 2)]


def test_a_purchase_of_a_rated_item_is_kept_beside_the_rating():
    store_ratings([("u", "tea", 2, 10)])
    assert store_ratings([("u", "tea", None, 20)]) == Counts(created=1)
    assert (stored(), stored_events()) == ({("u", "tea", 2, 10)}, [buy(20)])


@pytest.mark.parametrize("type_", ["view", "save", "cart", "return"])
def test_only_a_purchase_shows_among_the_ratings(type_):
    store_ratings([EventRow("u", "tea", type_, 10)])
    assert not stored()


def test_a_guests_order_makes_no_rater():
    store_ratings([buy(10, "1", user="")])
    assert (Event.objects.count(), Rater.objects.count()) == (1, 0)


RETURNS = {
    "whole": ([buy(1), send_back(2)], []),
    "of the latest": ([buy(1), buy(2), send_back(3)], [1]),
    "of each": ([buy(1), buy(2), send_back(3), send_back(4)], []),
    "before the purchase": ([send_back(1), buy(2)], [2]),
    "and bought again": ([buy(1), send_back(2), buy(3)], [3]),
    "of its order": ([buy(1, "a"), buy(2, "b"), send_back(3, "a")], [2]),
    "with an order of its own": ([buy(1, "a"), buy(2, "b"), send_back(3, "credit")], [1]),
    "in part": ([buy(1, "a", 12), send_back(2, "c", 1)], [1]),
    "in parts": ([buy(1, "a", 0.3), send_back(2, "c", 0.1), send_back(3, "d", 0.2)], []),
    "across orders": ([buy(1, "a", 2), buy(2, "b", 2), buy(3, "c", 2), send_back(4, "d", 5)], [1]),
    "with no quantity": ([buy(1, "a", 12), send_back(2)], []),
    "on the same day": ([buy(86_400 + 500), send_back(86_400)], []),
    "undated": ([buy(1), send_back(None)], []),
    "by someone else": ([buy(1), send_back(2, user="v")], [1]),
    "by a guest": ([buy(1, "a", user=""), buy(2, "b", user=""), send_back(3, "a", user="")], [2]),
    "by another guest": ([buy(1, "a", user=""), send_back(2, "b", user="")], [1]),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("rows", "standing"), RETURNS.values(), ids=RETURNS)
def test_which_purchases_a_return_cancels_in_any_order_of_arrival(rows, standing, seed):
    shuffled = random.Random(seed).sample(rows, len(rows))
    for batch in [[row] for row in shuffled] if seed else [shuffled]:
        store_ratings(batch)
    assert list_standing() == standing
    assert stored() == {("u", "tea", None, time) for time in standing[-1:] if rows[0].user}


def test_a_return_that_names_only_its_order_finds_the_buyer():
    store_ratings([send_back(2, "a", user=""), buy(1, "a")])
    assert store_ratings([send_back(2, "a", user="")]) == Counts(unchanged=1)
    assert (list_standing(), stored()) == ([], set())


def test_a_return_that_names_only_its_order_waits_for_the_purchase():
    for row in (send_back(2, "a", user=""), buy(1, "a"), send_back(2, "a", user="")):
        store_ratings([row])
    assert (stored_events(), stored()) == ([buy(1, "a"), send_back(2, "a")], set())


@pytest.mark.parametrize("step", [1, -1])
def test_a_return_cancels_the_interest_that_led_to_the_purchase(step):
    carts = [EventRow("u", "tea", "cart", time) for time in (1, 4)]
    for row in [*carts, buy(2), send_back(3)][::step]:
        store_ratings([row])
    assert list_standing() == [4]


def test_a_return_leaves_a_rating_alone():
    store_ratings([buy(1), ("u", "tea", 2, 2), send_back(3)])
    assert stored() == {("u", "tea", 2, 2)}


def test_deleting_a_return_brings_the_purchase_back():
    store_ratings([buy(1), send_back(2)])
    erase_events(Event.objects.filter(type="return"))
    assert (list_standing(), stored()) == ([1], {("u", "tea", None, 1)})


@pytest.mark.parametrize(("since", "left"), [(2, {("u", "tea", None, 1)}), (1, set())])
def test_deleting_purchases_leaves_the_rating_of_those_that_remain(since, left):
    store_ratings([buy(1), buy(2)])
    erase_events(Event.objects.filter(timestamp__gte=since))
    assert stored() == left


def test_deleting_a_rating_erases_the_events_of_that_pair_alone():
    others = [EventRow("u", "pot", "view", 1), buy(1, user="v")]
    store_ratings([buy(1), EventRow("u", "tea", "view", 1), *others])
    erase_ratings(Rating.objects.filter(rater__external_id="u"))
    assert stored_events() == others


def test_taking_a_rating_back_leaves_a_purchase():
    store_ratings([buy(1), ("u", "tea", 5, 2)])
    replace_rating(rater=Rater.objects.get(), item=Item.objects.get())
    assert stored() == {("u", "tea", None, 1)}


def test_erasing_a_person_erases_their_events():
    store_ratings([buy(1), EventRow("u", "tea", "view", 1), buy(1, "a", user="")])
    erase_raters(Rater.objects.all())
    assert stored_events() == [buy(1, "a", user="")]


def test_an_account_brings_its_events_to_the_rater_that_it_is_given(owner):
    store_ratings([buy(1, "a"), buy(2, "b", 3, user=Rater.objects.of(owner).external_id)])
    link_account(Rater.objects.get(external_id="u"), owner.pk)
    assert stored_events() == [buy(1, "a"), buy(2, "b", 3)]


def test_only_old_views_are_pruned():
    kept = [buy(1), EventRow("u", "tea", "save", 1), EventRow("u", "tea", "view", 9)]
    store_ratings([*kept, *(EventRow("u", "tea", "view", time) for time in (1, 2, 3))])
    prune_views(before=5)
    assert stored_events() == kept


def test_on_sqlite_no_write_reads_the_whole_log(monkeypatch):
    """Its plans do not depend on the data, so a small log shows what a large one would get."""
    monkeypatch.setattr(staging, "BATCH_ROWS", 400)
    steps = []

    def explain(execute, sql, params, many, context):
        if (
            "ratings_event" in sql
            and sql.lstrip()[:7] != "EXPLAIN"
            and connection.vendor == "sqlite"
        ):
            steps.extend(row[-1] for row in fetch(f"EXPLAIN QUERY PLAN {sql}", params or ()))
        return execute(sql, params, many, context)

    rows = [buy(n, str(n), 1, user=f"u{n}") for n in range(400)]
    with connection.execute_wrapper(explain):
        for batch in (rows, rows, [row._replace(type="return") for row in rows]):
            store_ratings(batch)
    reads = [
        step
        for step in steps
        if re.match(r"\w+ (ratings_event|event|stored|guests|sold) ", f"{step} ")
    ]
    assert not [step for step in reads if step.startswith("SCAN") or "AUTOMATIC" in step]
    assert not list_standing() and (reads or connection.vendor != "sqlite")
