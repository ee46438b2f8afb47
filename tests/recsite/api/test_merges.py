import pytest

from ratings.models import Dismissal, Item, Rater
from ratings.writing.catalogue import store_items
from ratings.writing.events import EventRow
from ratings.writing.opinions import store_ratings
from tests.records import describe, stored, stored_events


@pytest.fixture(autouse=True)
def twins(db):
    store_items(
        [
            {"external_id": "a", "title": "Tea", "categories": ["X"], "attributes": {"price": 1}},
            {"external_id": "b", "title": "Tee", "categories": ["Y"], "year": 1999}
            | {"attributes": {"price": 2, "size": 3}},
        ]
    )


@pytest.fixture(params=["API", "admin"])
def merge(request, api, admin_client):
    def run(model, into, other):
        if request.param == "API":
            route = "items" if model is Item else "users"
            return api("POST", f"{route}/{into}/merge/", {"from": other})
        keys = model.objects.keys_of([into, other])
        form = {"action": "merge", "_selected_action": [*keys.values()], "keep": keys[into]}
        page = f"/admin/ratings/{model._meta.model_name}/"
        return admin_client.post(page, form | {"confirmed": 1}, follow=True)

    return run


def test_of_two_items_ratings_the_newer_stays(merge):
    store_ratings([("u", "a", 1, 10), ("u", "b", 5, 20), ("v", "a", 2, 20), ("v", "b", 4, 10)])
    merge(Item, "a", "b")
    assert stored() == {("u", "a", 5, 20), ("v", "a", 2, 20)}


def test_an_item_keeps_its_details_and_fills_its_gaps(merge):
    merge(Item, "a", "b")
    item = Item.objects.get()
    assert describe("a") == ("Tea", ["X", "Y"])
    assert (item.year, item.attributes) == (1999, {"price": 1, "size": 3})


def test_two_lines_of_one_order_add_up(merge):
    store_ratings([EventRow("u", item, "purchase", 10, "1", 2) for item in "ab"])
    merge(Item, "a", "b")
    assert stored_events() == [EventRow("u", "a", "purchase", 10, "1", 4)]


def test_a_returned_purchase_stays_returned(merge):
    store_ratings([EventRow("u", "b", type_, 10, "1") for type_ in ("purchase", "return")])
    merge(Item, "a", "b")
    assert not stored() and len(stored_events()) == 2


def test_all_that_a_user_did_moves(merge):
    store_ratings([("u", "a", 3, None), ("v", "b", 5, None), EventRow("v", "a", "view", 10)])
    Rater.objects.get(external_id="v").dismissals.create(item=Item.objects.first())
    merge(Rater, "u", "v")
    assert stored() == {("u", "a", 3, None), ("u", "b", 5, None)}
    assert stored_events()[0].user == str(Dismissal.objects.get().rater) == str(Rater.objects.get())


def test_an_account_follows_its_ratings(merge, owner):
    store_ratings([("u", "a", 3, None)])
    merge(Rater, "u", Rater.objects.of(owner).external_id)
    assert Rater.objects.get(account=owner).external_id == "u"


def test_two_accounts_are_not_merged(merge, owner, other):
    ids = [Rater.objects.of(account).external_id for account in (owner, other)]
    assert "both have an account" in merge(Rater, *ids).text and Rater.objects.count() == 2


@pytest.mark.parametrize(("other", "status"), [("a", 400), ("unknown", 404)])
def test_a_merge_needs_two_items(api, other, status):
    assert api("POST", "items/a/merge/", {"from": other}).status_code == status
    assert Item.objects.count() == 2


def test_an_id_may_end_in_merge(api):
    api("POST", "items/", {"id": "a/merge"})
    assert api("GET", "items/a/merge/").json()["id"] == "a/merge"


def test_returning_one_of_two_merged_lines_leaves_the_other(merge):
    lines = [
        EventRow("u", item, "purchase", 10, "1", 1, price) for item, price in (("a", 10), ("b", 30))
    ]
    store_ratings([*lines, EventRow("u", "b", "return", 20, "1")])
    merge(Item, "a", "b")
    assert stored() == {("u", "a", None, 10)} and stored_events()[0].price == 20


def test_importing_the_files_again_does_not_undo_merges(merge, manage, write):
    orders = write("user,item,order\nu,a,1\nv,b,2\n", "orders.csv")
    manage("import_ratings", orders)
    merge(Item, "a", "b")
    merge(Rater, "u", "v")
    manage("import_items", write("item\na\nb\n"))
    manage("import_ratings", orders)
    assert [row[:2] for row in stored_events()] == [("u", "a")] * 2 and Item.objects.count() == 1


def test_an_event_for_a_merged_item_goes_to_the_one_that_was_kept(api):
    api("POST", "items/a/merge/", {"from": "b"})
    assert api("POST", "events/", {"user": "u", "item": "b", "type": "view"}).json()["item"] == "a"
