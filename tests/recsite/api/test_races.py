"""Requests at the same moment, each on a connection of its own."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.db import connection
from django.test import Client

from ratings.models import Item, Rater, Rating, Scale
from ratings.writing.catalogue import store_items
from tests.club import key

pytestmark = pytest.mark.django_db(transaction=True)
ROUNDS = 15


def race(*requests):
    """Return their statuses."""
    start = threading.Barrier(len(requests))

    def send(request):
        try:
            connection.ensure_connection()
            start.wait()
            return request().status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(send, requests))


@pytest.fixture
def one(make_api):
    return make_api()


@pytest.fixture
def two(make_api):
    return make_api()


def test_patches_of_different_fields_both_hold(one, two):
    for _ in range(ROUNDS):
        store_items([{"external_id": "a", "title": "Old", "hidden": False}])
        assert race(
            lambda: one("PATCH", "items/a/", {"hidden": True}),
            lambda: two("PATCH", "items/a/", {"title": "New"}),
        ) == [200, 200]
        assert Item.objects.values_list("title", "hidden").get() == ("New", True)


def test_two_lists_of_categories_are_never_mixed(one, two):
    for _ in range(ROUNDS):
        store_items([{"external_id": "a", "categories": ["old"]}])
        race(
            lambda: one("PATCH", "items/a/", {"categories": ["a", "b"]}),
            lambda: two("PATCH", "items/a/", {"categories": ["c", "d"]}),
        )
        assert one("GET", "items/a/").json()["categories"] in (["a", "b"], ["c", "d"])


@pytest.mark.parametrize(
    ("method", "path", "body", "statuses"),
    [
        ("POST", "ratings/", {"user": "u", "item": "a", "rating": 5}, {201, 400}),
        ("POST", "dismissals/", {"user": "u", "item": "a"}, {201, 400}),
        ("PATCH", "items/a/", {"hidden": True}, {200, 404}),
    ],
)
def test_a_deleted_item_stays_deleted(one, two, method, path, body, statuses):
    for _ in range(ROUNDS):
        store_items([{"external_id": "a", "title": "Alien"}])
        deletion, write = race(lambda: one("DELETE", "items/a/"), lambda: two(method, path, body))
        assert deletion == 204 and write in statuses
        assert not Item.objects.exists()


def test_a_rating_from_a_page_does_not_bring_back_a_deleted_item(one, owner, client):
    client.force_login(owner)
    for _ in range(ROUNDS):
        store_items([{"external_id": "a", "title": "Alien"}])
        page = f"/items/{key('a')}/opinion/"
        statuses = race(
            lambda: one("DELETE", "items/a/"), lambda page=page: client.post(page, {"opinion": 5})
        )
        assert statuses in ([204, 302], [204, 404]) and not Item.objects.exists()


def test_a_rating_from_a_page_does_not_outlive_its_account(admin_client, django_user_model):
    store_items([{"external_id": "a"}])
    page, member = f"/items/{key('a')}/opinion/", Client()
    for _ in range(ROUNDS):
        member.force_login(account := django_user_model.objects.create_user("leaver"))
        deletion = f"/admin/auth/user/{account.pk}/delete/"
        assert race(
            lambda deletion=deletion: admin_client.post(deletion, {"post": "yes"}),
            lambda: member.post(page, {"opinion": 5}),
        ) == [302, 302]
        assert not Rater.objects.exists()


def test_the_scale_cannot_move_under_a_first_rating(one, admin_client):
    store_items([{"external_id": "a"}])
    for _ in range(ROUNDS):
        Rating.objects.all().delete()
        Scale().save()
        form = {"minimum": 10, "maximum": 100, "step": 1}
        status, _ = race(
            lambda: one("POST", "ratings/", {"user": "u", "item": "a", "rating": 5}),
            lambda form=form: admin_client.post("/admin/ratings/scale/1/change/", form),
        )
        assert (status, Scale.load().maximum) in [(201, 5), (400, 100)]


def test_a_rating_that_is_deleted_as_it_is_posted_is_still_answered(one, two):
    store_items([{"external_id": "a"}])
    pair = {"user": "u", "item": "a"}
    for _ in range(ROUNDS):
        one("POST", "ratings/", pair)
        deletion, write = race(
            lambda: one("DELETE", "ratings/", **pair), lambda: two("POST", "ratings/", pair)
        )
        assert deletion == 204 and write in (200, 201)


def test_a_return_cancels_a_purchase_that_arrives_with_it(one, two):
    store_items([{"external_id": "a"}])
    Rater.objects.create(external_id="u")
    for order in range(ROUNDS):
        event = {"user": "u", "item": "a", "order": order}
        assert race(
            partial(one, "POST", "events/", event | {"type": "purchase"}),
            partial(two, "POST", "events/", event | {"type": "return"}),
        ) == [201, 201]
        assert not Rating.objects.exists()


def test_an_event_sent_twice_at_once_is_stored_once(one, two):
    store_items([{"external_id": "a"}])
    for order in range(ROUNDS):
        event = {"user": "u", "item": "a", "type": "purchase", "order": order}
        statuses = race(*(partial(api, "POST", "events/", event) for api in (one, two)))
        assert sorted(statuses) == [200, 201]
