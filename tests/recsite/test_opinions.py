import re

import pytest
from django.test import Client

from ratings.models import Rater, Rating, Scale
from ratings.writing.catalogue import store_items
from ratings.writing.events import EventRow
from ratings.writing.opinions import store_ratings
from tests.club import key
from tests.records import stored_events

pytestmark = pytest.mark.django_db
HTMX = {"HX-Request": "true"}


def give(client, item, opinion, **headers):
    return client.post(f"/items/{key(item)}/opinion/", {"opinion": opinion}, headers=headers)


def test_rating_without_javascript_returns_to_the_page(fan, client):
    response = give(client, "horror2", "4", Referer="http://testserver/browse/?q=x")
    assert response.url == "http://testserver/browse/?q=x"


def test_rating_never_redirects_to_another_site(fan, client):
    assert give(client, "horror2", "4", Referer="https://example.com/").url == "/"


def test_rating_with_javascript_updates_the_control(fan, client):
    give(client, "horror2", "4")
    response = give(client, "horror2", "2", **HTMX)
    assert 'aria-label="2 out of 5" aria-pressed="true"' in response.text
    assert fan.ratings.get(item=key("horror2")).value == 2


@pytest.mark.parametrize("value", ["6", "nan", "", "five"])
def test_a_bad_rating_is_explained(fan, client, value):
    assert "A rating is a number from 1 to 5" in give(client, "horror2", value, **HTMX).text
    assert not fan.ratings.filter(item=key("horror2")).exists()


def test_not_interested_can_be_undone(fan, client):
    first = client.get("/").context["picks"][0].item
    assert 'value="restore"' in give(client, first.external_id, "dismiss", **HTMX).text
    assert first.title not in [card.item.title for card in client.get("/").context["picks"]]
    give(client, first.external_id, "restore")
    assert client.get("/").context["picks"][0].item == first


def press_undo(client, response):
    address, opinion = re.search(
        r'action="([^"]+)"[^>]*>\s*<input[^>]*><button[^>]* value="([^"]+)">Undo', response.text
    ).groups()
    return client.post(address, {"opinion": opinion}, headers=HTMX)


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("opinion", ["clear", "1"])
@pytest.mark.parametrize("said", [(4, 1_500_000_000.25), (4, None), (None, 1_500_000_000)])
def test_undo_brings_back_a_rating_as_it_was(owner, client, rated, said, opinion, hidden):
    rater = Rater.objects.of(owner)
    store_ratings([(rater.external_id, "horror0", *said)])
    store_items([{"external_id": "horror0", "hidden": hidden}])
    client.force_login(owner)
    assert press_undo(client, give(client, "horror0", opinion, **HTMX)).status_code == 200
    assert list(rater.ratings.values_list("value", "timestamp")) == [said]


def test_undo_removes_a_first_rating(fan, client):
    response = give(client, "horror2", "4", **HTMX)
    assert fan.ratings.count() == 5
    press_undo(client, response)
    assert fan.ratings.count() == 4


def test_undo_works_for_nobody_else(fan, other, client):
    response = give(client, "horror2", "4", **HTMX)
    client.force_login(other)
    assert press_undo(client, response).status_code == 404
    assert fan.ratings.count() == 5


def test_nobody_can_change_anothers_opinions(fan, other, client):
    client.force_login(other)
    give(client, "horror0", "clear")
    give(client, "horror11", "restore")
    assert (fan.ratings.count(), fan.dismissals.count()) == (4, 1)


def test_a_visitor_who_rates_is_sent_to_sign_in(fan):
    assert "sign-in" in give(Client(), "horror0", "1", **HTMX).headers["HX-Redirect"]
    assert (fan.ratings.count(), fan.dismissals.count()) == (4, 1)


def test_rating_needs_a_csrf_token(fan):
    assert give(Client(enforce_csrf_checks=True), "horror0", "1").status_code == 403
    assert (fan.ratings.count(), fan.dismissals.count()) == (4, 1)


def test_a_hidden_item_cannot_be_rated(fan, client):
    store_items([{"external_id": "horror5", "hidden": True}])
    assert give(client, "horror5", "5").status_code == 404
    assert fan.ratings.count() == 4


def test_the_rating_of_a_hidden_item_can_be_removed(fan, client):
    store_items([{"external_id": "horror0", "hidden": True}])
    give(client, "horror0", "clear")
    assert fan.ratings.count() == 3


@pytest.mark.parametrize(
    ("scale", "kind", "count"),
    [("0.5:5", "stars halves", 10), ("0:1", "thumbs", 2), ("-10:10", "numbers", 21)],
)
def test_the_control_follows_the_scale(client, owner, scale, kind, count):
    Scale.parse(scale).save()
    store_items([{"external_id": "a"}])
    client.force_login(owner)
    text = give(client, "a", Scale.load().minimum, **HTMX).text
    assert f"choices {kind}" in text and text.count("aria-pressed") == count
    assert text.count('aria-pressed="true"') == 1


def test_a_rating_from_a_page_with_an_earlier_scale_keeps_its_meaning(owner, client):
    store_items([{"external_id": "a"}])
    client.force_login(owner)
    shown = re.search(r'name="scale" value="(.*?)"', client.get(f"/items/{key('a')}/").text)[1]
    Scale.parse("0:100").save()
    client.post(f"/items/{key('a')}/opinion/", {"opinion": 5, "scale": shown})
    assert Rating.objects.get().value == 100


def test_undo_brings_back_every_event_of_a_removed_purchase(owner, client, rated):
    user = Rater.objects.of(owner).external_id
    events = [EventRow(user, "horror0", "purchase", 1e9 + n, str(n), 2, 1.5) for n in range(3)]
    store_ratings(events)
    client.force_login(owner)
    response = give(client, "horror0", "clear", **HTMX)
    assert stored_events() == []
    press_undo(client, response)
    assert stored_events() == events


def test_removing_the_rating_of_a_bought_item_keeps_the_purchase(owner, client, rated):
    rater = Rater.objects.of(owner)
    store_ratings([(rater.external_id, "horror0", value, 1e9) for value in (None, 4)])
    client.force_login(owner)
    give(client, "horror0", "clear")
    assert (rater.ratings.get().value, rater.events.count()) == (None, 1)


def test_an_item_that_is_rated_is_not_dismissed_as_well(fan, client):
    assert 'aria-pressed="true"' in give(client, "horror0", "dismiss", **HTMX).text
    assert not fan.dismissals.filter(item=key("horror0")).exists()


def test_a_rating_ends_a_dismissal(fan, client):
    give(client, "horror11", "4")
    assert not fan.dismissals.exists()


def test_the_same_rating_again_leaves_the_first_undo_on_the_page(fan, client):
    give(client, "horror2", "4", **HTMX)
    assert 'id="messages"' not in give(client, "horror2", "4", **HTMX).text
