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


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_who_may_use_each_route(make_api, member, method, path):
    revoked = make_api()
    ApiKey.objects.update(revoked=True)
    for stranger in (make_api(Client()), revoked):
        response = stranger(method, path)
        assert (response.status_code, list(response.json())) == (401, ["detail", "errors"])

    reads = method == "GET" or path == "recommendations/"
    assert (make_api(read_only=True)(method, path).status_code != 403) == reads
    personal = path in ("ratings/", "dismissals/") or (
        reads and not path.startswith(("users", "train"))
    )
    assert (member(method, path).status_code != 403) == personal


def test_a_person_has_their_own_data_and_nobody_elses(api, member, owner):
    member("POST", "ratings/", {"item": "horror0", "rating": 5})
    assert [row["user"] for row in member.results("ratings/")] == [
        Rater.objects.of(owner).external_id
    ]
    assert "horror0" not in [row["item"] for row in member.results("recommendations/", limit=99)]

    theirs = {"user": "member0", "item": "horror1"}
    attempts = [member("POST", route, theirs) for route in ("ratings/", "dismissals/")]
    attempts += [
        member(m, r, **theirs) for m in ("GET", "DELETE") for r in ("ratings/", "dismissals/")
    ]
    attempts += [member("GET", route, **theirs) for route in ("similar/", "predictions/")]
    attempts += [member("GET", route, user="member0") for route in ("recommendations/", "popular/")]
    attempts += [member("POST", "recommendations/", {"ratings": []}, user="member0")]
    attempts += [member("POST", "ratings/", {"item": "spam"}, unknown_items="create")]
    assert {response.status_code for response in attempts} == {403}

    api("PATCH", "items/comedy0/", {"hidden": True})
    assert member("GET", "items/comedy0/").status_code == 404


def test_a_persons_basket_adds_to_their_ratings_and_holds_no_hidden_item(api, member):
    member("POST", "ratings/", {"item": "horror0", "rating": 5})
    basket = {"ratings": [{"item": "horror1"}], "limit": 99}
    offered = {row["item"] for row in member("POST", "recommendations/", basket).json()["results"]}
    assert "horror2" in offered and not offered & {"horror0", "horror1"}

    api("PATCH", "items/horror1/", {"hidden": True})
    assert "There is no item 'horror1'" in member("POST", "recommendations/", basket).text
    assert api("POST", "recommendations/", basket).status_code == 200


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


def test_the_schema_is_valid_and_complete(manage):
    assert manage("spectacular", "--validate", "--fail-on-warn").count("operationId") == len(ROUTES)
