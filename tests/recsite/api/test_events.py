import pytest

from ratings.models import Event, Rater
from ratings.writing.catalogue import store_items

PURCHASE = {
    "user": "7",
    "item": "tea",
    "type": "purchase",
    "timestamp": "2024-01-01T00:00:00Z",
    "order": "1001",
    "quantity": 2,
    "price": 3.5,
    "list": "abc",
}
GUESTS = {"item": "pot", "type": "purchase", "order": 1002}
VIEW = {"user": 8, "item": "tea", "type": "view"}


@pytest.fixture(autouse=True)
def items(db):
    store_items([{"external_id": "tea"}, {"external_id": "pot"}])


def test_one_event_is_answered_with_what_is_stored(api):
    response = api("POST", "events/", PURCHASE)
    assert (response.status_code, response.json()) == (201, PURCHASE)


def test_an_order_sent_again_later_is_answered_with_the_first(api):
    api("POST", "events/", PURCHASE)
    response = api("POST", "events/", PURCHASE | {"timestamp": "2024-02-02"})
    assert (response.status_code, response.json()) == (200, PURCHASE)


def test_a_listed_event_can_be_posted_back(api):
    api("POST", "events/", [GUESTS, VIEW])
    assert api("POST", "events/", api.results("events/")).json()["unchanged"] == 2


def test_a_guests_order_has_no_user(api):
    assert api("POST", "events/", GUESTS).json()["user"] is None


@pytest.mark.parametrize(
    "returned",
    [{"type": "return", "order": "1001"}, {"type": "purchase", "user": 7, "quantity": -2}],
)
def test_a_return_takes_the_purchase_out_of_the_ratings(api, returned):
    api("POST", "events/", PURCHASE)
    answer = api("POST", "events/", {"item": "tea"} | returned).json()
    assert (answer["user"], answer["type"], api.results("ratings/")) == ("7", "return", [])


def test_purchases_posted_as_ratings_are_events_but_one_rating(api):
    api(
        "POST", "ratings/", [{"user": 7, "item": "tea", "timestamp": time} for time in (1e9, 1.5e9)]
    )
    assert (len(api.results("events/", type="purchase")), len(api.results("ratings/"))) == (2, 1)


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ({}, 3),
        ({"user": 7}, 1),
        ({"item": "tea"}, 2),
        ({"type": "purchase"}, 2),
        ({"order": 1002}, 1),
    ],
)
def test_events_are_filtered(api, query, count):
    api("POST", "events/", [PURCHASE, GUESTS, VIEW])
    assert api("GET", "events/", **query).json()["count"] == count


def test_deleting_takes_the_events_that_match(api):
    api("POST", "events/", [PURCHASE, GUESTS, VIEW])
    assert api("DELETE", "events/", item="tea", type="purchase").status_code == 204
    assert (len(api.results("events/")), api.results("ratings/")) == (2, [])


@pytest.mark.parametrize(
    ("query", "status"), [({}, 400), ({"type": "view"}, 400), ({"user": 9}, 404)]
)
def test_deleting_needs_a_filter_that_matches(api, query, status):
    api("POST", "events/", VIEW)
    assert (api("DELETE", "events/", **query).status_code, Event.objects.count()) == (status, 1)


def test_deleting_a_rating_erases_its_events(api):
    api("POST", "events/", [PURCHASE, VIEW | {"user": 7}])
    api("DELETE", "ratings/", user=7, item="tea")
    assert not api.results("events/")


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"user": None}, "user"),
        ({"type": "like"}, "type"),
        ({"item": "nothing"}, "item"),
        ({"quantity": 0}, "quantity"),
        ({"quantity": -1}, "quantity"),
        ({"quantity": "2"}, "quantity"),
        ({"price": 1e200}, "price"),
        ({"order": "x" * 201}, "order"),
        ({"rating": 5}, "rating"),
    ],
)
def test_a_bad_event_names_its_field_and_stores_nothing(api, change, field):
    (error,) = api("POST", "events/", [PURCHASE, VIEW | change]).json()["errors"]
    assert (error["position"], error["field"], Event.objects.count()) == (1, field, 0)


@pytest.mark.parametrize("body", [5, [5], [{"type": ["return"], "quantity": {}}]])
def test_a_body_of_the_wrong_shape_is_refused(api, body):
    assert api("POST", "events/", body).status_code == 400


class TestAMember:
    @pytest.fixture
    def member(self, api, make_api, client, owner):
        api("POST", "events/", [PURCHASE, GUESTS])
        client.force_login(owner)
        return make_api(client)

    def test_sees_only_their_own_events(self, member):
        member("POST", "events/", {"item": "tea", "type": "save"})
        assert [event["type"] for event in member.results("events/")] == ["save"]

    @pytest.mark.parametrize("query", [{}, {"item": "tea"}, {"order": 1002}])
    def test_deletes_nobody_elses(self, member, query):
        member("DELETE", "events/", **query)
        assert Event.objects.count() == 2

    def test_cannot_return_someone_elses_order(self, member, owner):
        member("POST", "events/", {"item": "tea", "type": "return", "order": "1001"})
        assert Event.objects.get(type="return").rater == Rater.objects.of(owner)
        assert not Event.objects.filter(is_cancelled=True).exists()


@pytest.mark.parametrize(("event", "budget"), [(VIEW, 9), (PURCHASE, 10)])
def test_one_event_takes_few_statements(api, django_assert_max_num_queries, event, budget):
    with django_assert_max_num_queries(budget):
        assert api("POST", "events/", event).status_code == 201
