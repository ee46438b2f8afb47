import pytest
from django.test import Client

from ratings.models import Rater
from recsite.api.urls import version_1
from recsite.models import ApiKey

ROUTES = [
    (method, str(route.pattern).replace("<id:id>", "horror").replace("<int:id>", "1"))
    for route in version_1[:-1]
    for method in ("GET", "POST", "PATCH", "DELETE")
    if hasattr(route.callback.view_class, method.lower())
]


@pytest.fixture
def member(make_api, client, owner, rated):
    client.force_login(owner)
    return make_api(client)


def only_reads(method, path):
    return method == "GET" or path == "recommendations/"


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_every_route_refuses_a_missing_or_revoked_key(make_api, rated, method, path):
    revoked = make_api()
    ApiKey.objects.update(revoked=True)
    for stranger in (make_api(Client()), revoked):
        response = stranger(method, path)
        assert (response.status_code, list(response.json())) == (401, ["detail", "errors"])


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_a_read_only_key_may_only_read(make_api, rated, method, path):
    assert (make_api(read_only=True)(method, path).status_code != 403) == only_reads(method, path)


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_a_member_may_use_only_the_personal_routes(member, method, path):
    personal = path in ("ratings/", "events/", "dismissals/") or (
        only_reads(method, path) and not path.startswith(("users", "train"))
    )
    assert (member(method, path).status_code != 403) == personal


@pytest.fixture
def horror_fan(member):
    member("POST", "ratings/", {"item": "horror0", "rating": 5})
    return member


def test_a_member_lists_only_their_own_ratings(horror_fan, owner):
    users = [row["user"] for row in horror_fan.results("ratings/")]
    assert users == [Rater.objects.of(owner).external_id]


def test_a_members_recommendations_follow_their_own_ratings(horror_fan):
    offered = [row["item"] for row in horror_fan.results("recommendations/", limit=99)]
    assert "horror0" not in offered


def test_a_member_cannot_act_as_another_user(horror_fan):
    member, theirs = horror_fan, {"user": "member0", "item": "horror1"}
    attempts = [member("POST", route, theirs) for route in ("ratings/", "dismissals/")]
    attempts += [
        member(m, r, **theirs) for m in ("GET", "DELETE") for r in ("ratings/", "dismissals/")
    ]
    attempts += [member("GET", route, **theirs) for route in ("similar/", "predictions/")]
    attempts += [member("GET", route, user="member0") for route in ("recommendations/", "popular/")]
    attempts += [member("POST", "recommendations/", {"ratings": []}, user="member0")]
    assert {response.status_code for response in attempts} == {403}


def test_a_member_cannot_create_items_by_rating_them(horror_fan):
    response = horror_fan("POST", "ratings/", {"item": "spam"}, unknown_items="create")
    assert response.status_code == 403


def test_a_member_cannot_read_a_hidden_item(api, horror_fan):
    api("PATCH", "items/comedy0/", {"hidden": True})
    assert horror_fan("GET", "items/comedy0/").status_code == 404


BASKET = {"ratings": [{"item": "horror1"}], "limit": 99}


def test_a_members_basket_adds_to_their_ratings(horror_fan):
    results = horror_fan("POST", "recommendations/", BASKET).json()["results"]
    offered = {row["item"] for row in results}
    assert "horror2" in offered and not offered & {"horror0", "horror1"}


def test_only_a_key_may_put_a_hidden_item_in_a_basket(api, horror_fan):
    horror_fan("POST", "recommendations/", BASKET)  # served once while the item is still shown
    api("PATCH", "items/horror1/", {"hidden": True})
    assert "There is no item 'horror1'" in horror_fan("POST", "recommendations/", BASKET).text
    assert api("POST", "recommendations/", BASKET).status_code == 200


def test_a_session_needs_a_csrf_token_to_write(make_api, owner):
    client = Client(enforce_csrf_checks=True)
    client.force_login(owner)
    assert "CSRF" in make_api(client)("POST", "ratings/", {"item": "a"}).json()["detail"]


def test_a_key_is_throttled_at_its_own_limit(make_api, monkeypatch):
    monkeypatch.setattr("recsite.api.access.time.time", lambda: 2e9)
    slow = make_api(rate_limit=2)
    responses = [slow("GET", "popular/") for _ in range(3)]
    assert [response.status_code for response in responses] == [200, 200, 429]
    assert responses[2].headers["Retry-After"] == "40"
    assert make_api()("GET", "popular/").status_code == 200


def test_a_valid_schema_describes_every_route(manage):
    assert manage("spectacular", "--validate", "--fail-on-warn").count("operationId") == len(ROUTES)
