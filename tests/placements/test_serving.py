"""Asking for a list by name, and what is recorded."""

import re
import time

import pytest
from django.db import OperationalError

from placements import recording
from placements.models import TOP_PICKS, Placement, ServedList
from placements.recording import recorder
from ratings.models import Event, Item, Rater
from ratings.writing.erasure import erase_raters
from ratings.writing.events import EventRow
from ratings.writing.opinions import store_ratings


@pytest.fixture
def strip(trained):
    store_ratings([("u", "horror0", 5, None)])
    return Placement.objects.create(name="strip", rules="limit=3\n\n category = horror ")


@pytest.fixture
def ask(api):
    def run(**options):
        results = api.results("recommendations/", **{"placement": "strip", "user": "u"} | options)
        recorder.flush()
        return [result["item"] for result in results]

    return run


def test_a_placement_gives_the_list_that_its_rules_would(strip, ask, api):
    plain = api.results("recommendations/", user="u", limit=3, category="horror")
    assert ask() == [result["item"] for result in plain]


def test_a_request_can_add_to_the_rules(strip, ask):
    first, *rest = ask()
    assert ask(exclude=first, limit=2) == rest


def test_the_placement_decides_the_kind(strip, ask, api):
    Placement.objects.update(kind="similar", rules="")
    assert ask(item="comedy0") == [
        r["item"] for r in api.results("similar/", item="comedy0", user="u")
    ]


@pytest.mark.parametrize(
    ("name", "kind", "field"), [("nope", "popular", "placement"), ("strip", "similar", "item")]
)
def test_what_is_missing_is_named(strip, api, name, kind, field):
    Placement.objects.update(kind=kind)
    assert api("GET", "recommendations/", placement=name).json()["errors"][0]["field"] == field


def test_a_list_is_recorded_under_the_id_in_its_reply(strip, api):
    answer = api("GET", "recommendations/", placement="strip", user="new").json()
    recorder.flush()
    served = ServedList.objects.get(pk=answer["list"], rater__external_id="new")
    shown = [Item.objects.get(pk=key).external_id for key in served.item_ids]
    assert shown == [result["item"] for result in answer["results"]]


def test_the_request_itself_writes_nothing(strip, api, django_assert_max_num_queries):
    with django_assert_max_num_queries(100) as captured:
        api("GET", "recommendations/", placement="strip", user="new")
    assert not any(re.match(r"\s*(INSERT|UPDATE|DELETE)", query["sql"]) for query in captured)


def test_a_record_outlasts_a_failure_of_the_database(strip, api, monkeypatch):
    def fail(records):
        raise OperationalError

    api("GET", "recommendations/", placement="strip")
    with monkeypatch.context() as patch, pytest.raises(OperationalError):
        patch.setattr(recording, "store_records", fail)
        recorder.flush()
    recorder.flush()
    assert ServedList.objects.count() == 1


def test_erasing_a_person_takes_their_lists_even_if_not_yet_stored(strip, ask, api):
    ask()
    api("GET", "recommendations/", placement="strip", user="u")
    erase_raters(Rater.objects.filter(external_id="u"))
    recorder.flush()
    assert ServedList.objects.get().rater is None
    assert not Rater.objects.filter(external_id="u").exists()


def test_a_waiting_list_does_not_bring_back_a_new_user_who_was_erased(strip, api):
    api("GET", "recommendations/", placement="strip", user="new")
    store_ratings([("new", "horror0", 5, None)])
    api("DELETE", "users/new/")
    recorder.flush()
    assert not Rater.objects.filter(external_id="new").exists()


def test_a_list_for_a_merged_id_goes_to_the_user_who_was_kept(strip, ask, api):
    api("POST", "users/v/merge/", {"from": "u"})
    ask()
    assert ServedList.objects.get().rater.external_id == "v"


def test_someone_whose_list_is_refused_stays_in_the_experiment(strip, api):
    Placement.objects.update(held_back_percent=50, started_at=time.time(), rules="category=gone")
    assert api("GET", "recommendations/", placement="strip", user="u").status_code == 400
    recorder.flush()
    assert ServedList.objects.get().item_ids == []


def test_someone_whose_shelf_is_empty_stays_in_the_experiment(trained, client, owner):
    top_picks = Placement.objects.filter(name=TOP_PICKS)
    top_picks.update(held_back_percent=50, started_at=time.time(), rules="seen=only")
    client.force_login(owner)
    client.get("/")
    recorder.flush()
    assert top_picks.get().lists.get().rater.account == owner


def test_lists_follow_a_merged_user(strip, ask, api):
    ask()
    api("POST", "users/v/merge/", {"from": "u"})
    assert ServedList.objects.get().rater.external_id == "v"


def test_a_stable_share_of_people_is_held_back():
    placement = Placement(pk=1, held_back_percent=20, started_at=time.time())
    first, again = ([placement.holds_back(str(n)) for n in range(5000)] for _ in range(2))
    assert first == again and 850 < sum(first) < 1150


def test_someone_who_is_held_back_gets_bestsellers(strip, ask, api):
    Placement.objects.update(held_back_percent=50, started_at=time.time(), rules="")
    strip.refresh_from_db()
    user = next(filter(strip.holds_back, map("held{}".format, range(99))))
    store_ratings([(user, "horror0", 5, None)])
    assert ask(user=user) == [result["item"] for result in api.results("popular/", user=user)]
    assert ServedList.objects.get().is_held_back


@pytest.fixture
def rotating(strip):
    Placement.objects.update(rotate_after=2)


def test_ignored_items_give_way_but_keep_the_list_full(rotating, ask):
    first, second, third = ask(), ask(), ask(limit=99)
    assert first == second and third[-3:] == first


def test_items_give_way_for_someone_who_has_done_nothing(rotating, ask):
    first, _, third = (ask(user="idle") for _ in range(3))
    assert not set(first) & set(third)


def test_an_item_that_was_clicked_does_not_give_way(rotating, ask):
    clicked = ask()[0]
    ask()
    store_ratings([EventRow("u", clicked, "view", time.time())])
    assert clicked in ask()


def test_rotation_does_not_break_paging(rotating, ask):
    ask()
    assert not set(ask()) & set(ask(offset=3))


def test_staff_steer_the_home_page(trained, client):
    Placement.objects.filter(name=TOP_PICKS).update(rules="limit=2\ncategory=comedy")
    picks = client.get("/").context["picks"]
    assert [card.item.external_id[:6] for card in picks] == ["comedy"] * 2


def test_a_broken_rule_empties_only_its_shelf(trained, client):
    Placement.objects.filter(name=TOP_PICKS).update(rules="category=gone")
    page = client.get("/")
    assert not page.context["picks"] and 'class="card ' in page.text


def test_a_click_on_the_home_page_is_a_view_with_its_list(trained, client, owner):
    client.force_login(owner)
    client.get(re.search(r'href="(/items/\d+/\?list=\w+)', client.get("/").text)[1])
    recorder.flush()
    assert (
        ServedList.objects.get(pk=Event.objects.get(type="view").list).placement.name == TOP_PICKS
    )
