"""What a public key, which anyone can copy from a page, may and may not do."""

import hmac
import time

import pytest
from django.core.management import CommandError
from django.test import Client

from ratings.models import Event, Rater
from ratings.writing.events import EventRow
from ratings.writing.opinions import store_ratings
from recommender.training.inputs import read_items, read_log
from recsite.api import public
from recsite.models import ApiKey
from recsite.tasks import tidy_up

SHOP, VISITOR = "https://shop.example", "visitor-" + "a" * 32
VIEW = {"user": VISITOR, "item": "horror0", "type": "view"}


def sign(secret, user, seconds=60):
    expires = int(time.time()) + seconds
    return (
        f"{expires}.{hmac.new(secret.encode(), f'{expires}:{user}'.encode(), 'sha256').hexdigest()}"
    )


@pytest.fixture
def browse(rated, manage, make_api):
    key, secret = manage("create_api_key", "pages", "--origin", "HTTPS://Shop.example:443/").split()

    def open_page(origin=SHOP, signed_for=None, seconds=60, **more):
        headers = {"Authorization": f"Bearer {key}", "Origin": origin}
        if signed_for:
            headers["Recsite-Signature"] = sign(secret, signed_for, seconds)
        return make_api(Client(headers={k: v for k, v in headers.items() if v}, **more))

    return open_page


def test_a_page_at_a_listed_origin_may_read_a_list(browse):
    response = browse()("GET", "popular/")
    assert response.json()["results"] and response["Access-Control-Allow-Origin"] == SHOP


@pytest.mark.parametrize("origin", [None, "null", "http://shop.example", f"{SHOP}.evil.example"])
def test_no_other_page_may(browse, origin):
    response = browse(origin)("GET", "popular/")
    assert response.status_code == 403 and "Access-Control-Allow-Origin" not in response


@pytest.mark.parametrize(("path", "is_allowed"), [("events/", True), ("ratings/", False)])
def test_a_preflight_allows_only_the_public_routes(browse, client, path, is_allowed):
    headers = {"Origin": SHOP, "Access-Control-Request-Method": "POST"}
    response = client.options(f"/api/v1/{path}", headers=headers)
    assert ("Access-Control-Allow-Origin" in response) == is_allowed
    assert "Access-Control-Allow-Credentials" not in response


@pytest.mark.parametrize(
    "route",
    [
        *(f"GET {path}/" for path in ("events", "ratings", "dismissals", "users", "items")),
        *(f"GET {path}/" for path in ("predictions", "users/u", "categories", "training-runs")),
        *(f"POST {path}/" for path in ("ratings", "dismissals", "items", "items/a/merge")),
        "DELETE events/",
    ],
)
def test_every_other_route_is_closed(browse, route):
    assert browse(signed_for="u")(*route.split(), user="u").status_code == 403


def test_metrics_are_closed(browse):
    assert browse().client.get("/metrics").status_code == 403


@pytest.mark.parametrize(
    ("signed_for", "seconds", "status"),
    [("u", 60, 200), (None, 60, 403), ("v", 60, 403), ("u", -5, 403)],
)
@pytest.mark.parametrize("route", ["recommendations/", "popular/"])
def test_a_customers_list_needs_their_signature(browse, route, signed_for, seconds, status):
    assert (
        browse(signed_for=signed_for, seconds=seconds)("GET", route, user="u").status_code == status
    )


def test_a_basket_cannot_name_an_unsigned_customer(browse):
    assert browse()("POST", "recommendations/", {"user": "u", "ratings": []}).status_code == 403


def test_a_customers_list_names_nothing_that_they_did(trained, browse):
    store_ratings([("u", "horror0", 5, None), EventRow("u", "horror1", "view", time.time())])
    response = browse(signed_for="u")("GET", "recommendations/", user="u", expand="item")
    assert '"horror0"' not in response.text and "viewed" not in response.text


@pytest.mark.parametrize("option", [{"seen": "only"}, {"include_seen": "true"}])
def test_a_customers_purchases_are_not_listed(browse, option):
    assert browse(signed_for="u")("GET", "recommendations/", user="u", **option).status_code == 403


@pytest.mark.parametrize(
    "change",
    [
        *({"type": type_} for type_ in ("purchase", "return", "save")),
        {"user": "u"},
        {"user": "visitor-1"},
        {"user": None, "order": "1"},
        {"timestamp": 5},
        {"price": 1},
    ],
    ids=str,
)
def test_only_a_plain_view_or_cart_of_ones_own_is_stored(browse, change):
    assert browse()("POST", "events/", [VIEW, VIEW | change]).status_code == 403
    assert not Event.objects.exists()


def test_a_view_cannot_create_an_item(browse):
    assert browse()("POST", "events/", VIEW, unknown_items="create").status_code == 403


def test_a_visitors_view_gives_a_personal_list_at_once(trained, browse):
    browse()("POST", "events/", VIEW)
    offered = browse().results("recommendations/", user=VISITOR, limit=4)
    assert all(result["item"].startswith("horror") for result in offered)


def test_no_model_learns_from_visitors(browse):
    before = len(read_log(read_items()))
    browse()("POST", "events/", [VIEW, VIEW | {"type": "cart"}])
    assert Event.objects.count() == 2 and len(read_log(read_items())) == before


def test_a_visitor_goes_with_their_last_event(rated, settings):
    settings.REDIS_URL = "redis://unused"
    store_ratings([EventRow(VISITOR, "horror0", "cart", 1e9)])
    tidy_up()
    assert not Rater.objects.visitors().exists()


def test_a_visitor_merges_into_the_customer_who_signs_in(browse):
    browse()("POST", "events/", VIEW)
    browse(signed_for="u")("POST", "users/u/merge/", {"from": VISITOR})
    assert Event.objects.get().rater.external_id == "u"


@pytest.mark.parametrize(("into", "other"), [("v", VISITOR), ("u", "v"), (VISITOR, "u")])
def test_no_other_merge_is_allowed(browse, into, other):
    store_ratings([(user, "horror0", 3, None) for user in ("u", "v", VISITOR)])
    assert (
        browse(signed_for="u")("POST", f"users/{into}/merge/", {"from": other}).status_code == 403
    )


def test_one_client_cannot_use_up_the_keys_rate(browse, monkeypatch):
    monkeypatch.setattr(public, "ADDRESS_RATE", 2)
    monkeypatch.setattr("recsite.api.access.time.time", lambda: 1.8e9)
    ApiKey.objects.update(rate_limit=3)
    clients = [browse()] * 4 + [browse(REMOTE_ADDR="192.0.2.7")] * 2
    statuses = [client("GET", "popular/").status_code for client in clients]
    assert statuses == [200, 200, 429, 429, 200, 429]


def test_the_work_of_one_request_is_bounded(browse):
    answers = [browse()("GET", "popular/", limit=101), browse()("POST", "events/", [VIEW] * 21)]
    assert [answer.status_code for answer in answers] == [400, 400]


@pytest.mark.parametrize("origin", ["*", "shop.example", "https://shop.example/cart", " "])
def test_only_an_origin_is_an_origin(manage, origin):
    with pytest.raises(CommandError, match="origin"):
        manage("create_api_key", "pages", "--origin", origin)


def test_a_public_key_cannot_become_a_secret_one(admin_client):
    page, form = "/admin/recsite/apikey/", {"name": "pages", "rate_limit": 9}
    shown = admin_client.post(f"{page}add/", form | {"origins": SHOP}).text
    admin_client.post(f"{page}{ApiKey.objects.get().pk}/change/", form | {"origins": ""})
    assert ApiKey.objects.get().is_public and ApiKey.objects.get().signing_secret in shown


def test_a_general_list_has_no_gaps_that_show_a_history(browse):
    store_ratings([("u", "horror0", 5, None)])
    page = browse(signed_for="u")
    assert page.results("popular/", user="u", limit=99) == page.results("popular/", limit=99)
