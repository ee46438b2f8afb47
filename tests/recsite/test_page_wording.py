"""Counts, labels and pages of lists say what is so."""

import html
import re

import pytest
from django.test import Client

from ratings.models import Category, Rater, Upload
from ratings.writing.catalogue import store_items
from ratings.writing.opinions import dismiss, rate, store_ratings
from recsite.pages import browse, onboarding
from tests.club import key

pytestmark = pytest.mark.django_db


@pytest.fixture
def short_pages(monkeypatch):
    monkeypatch.setattr(browse, "PAGE_SIZE", 5)
    monkeypatch.setattr(onboarding, "STARTERS", 5)


def walk(client, address, on_page=lambda items: None):
    """Return the items on all the pages."""
    path, seen = address.partition("?")[0], []
    while address:
        response = client.get(address)
        seen += (items := [card.item for card in response.context["cards"]])
        on_page(items)
        link = re.search(r'href="([^"]+)">(Next|Show me others)', response.text)
        address = link and path + html.unescape(link[1])
    return seen


@pytest.mark.parametrize("address", ["/browse/?sort=best", "/welcome/rate/"])
def test_opinions_on_one_page_leave_the_next_ones_whole(fan, client, short_pages, address):
    def opine(items):
        dismiss([(fan.pk, items[0].pk)])
        rate(rater=fan, item=items[-1], value=1)

    untouched = walk(client, address)
    assert len(set(untouched)) == 31 and walk(client, address, opine) == untouched


@pytest.mark.parametrize("query", ["", "sort=best", "sort=title", "q=horror"])
def test_browse_counts_what_its_pages_hold(fan, client, short_pages, query):
    store_items([{"external_id": f"comedy{n}", "group": "mug"} for n in (3, 4, 5)])
    store_items([{"external_id": f"western{n}", "group": "saga", "position": n} for n in (3, 4)])
    count = len(walk(client, f"/browse/?{query}"))
    assert f"{count} items · page 1 of {-(-count // 5)}" in client.get(f"/browse/?{query}").text


def test_browse_offers_no_empty_category(rated, client):
    Category.objects.create(name="Bare")
    store_items([{"external_id": "x", "categories": ["Veiled"], "hidden": True}])
    assert not re.search("Bare|Veiled", client.get("/browse/").text)


def test_a_hidden_item_is_no_reason(fan, client):
    assert "<em>Horror 0</em>" in client.get("/").text
    store_items([{"external_id": "horror0", "hidden": True}])
    assert "Horror 0" not in client.get("/").text + client.get(f"/items/{key('horror2')}/").text


@pytest.mark.parametrize(("value", "is_popular"), [(5, True), (1, False)])
def test_only_what_is_liked_is_called_popular(value, is_popular):
    store_items([{"external_id": "a", "categories": ["All"]}])
    store_ratings([(f"u{n}", "a", value, None) for n in range(3)])
    assert ("Popular" in Client().get("/").text) == is_popular


@pytest.mark.parametrize(
    ("zone", "timestamp", "day"),
    [
        ("America/Chicago", 1_704_074_400, "31 Dec 2023"),
        ("America/Chicago", 1_704_067_200, "1 Jan 2024"),  # a date with no time
        ("../nowhere", 1_704_074_400, "1 Jan 2024"),
    ],
)
def test_dates_are_in_the_readers_zone(owner, client, rated, zone, timestamp, day):
    store_ratings([(Rater.objects.of(owner).external_id, "horror0", 4, timestamp)])
    client.force_login(owner)
    client.cookies["time_zone"] = zone
    assert f">{day}<" in client.get("/me/").text


@pytest.mark.parametrize(("who", "status"), [("owner", "failed"), ("other", "waiting")])
def test_only_its_owner_cancels_a_pending_upload(owner, client, request, who, status):
    upload = Upload.objects.create(kind="history", name="mine.csv", owner=owner)
    client.force_login(request.getfixturevalue(who))
    client.post(f"/me/import/{upload.pk}/")
    assert Upload.objects.get().status == status
