import re

import pytest
from django.contrib import admin
from django.contrib.auth.models import Permission
from django.urls import reverse

from ratings.models import Category, Item, Rating
from ratings.writing.catalogue import store_items
from ratings.writing.opinions import store_ratings
from recommender.engine.ranking.filters import Query
from recommender.models import StoredNetwork
from recommender.serving.lists import recommend
from recommender.serving.people import Person
from recommender.training import runs
from recsite.models import ApiKey
from tests import club
from tests.club import ids, key

pytestmark = pytest.mark.django_db
CONTROL = "/admin/recommender/trainingrun/control/"
NETWORKS = "/admin/recommender/storednetwork/"
CATEGORIES = "/admin/ratings/category/"
BUDGET = 16


def act(client, page, action, keys, **data):
    data |= {"action": action, "_selected_action": keys}
    if len(data) > 2:
        assert "Confirm" in client.post(page, {"action": action, "_selected_action": keys}).text
        data["confirmed"] = "1"
    assert client.post(page, data).status_code == 302


def category(name):
    return Category.objects.get(name=name).pk


def offered_in(name):
    return set(ids(recommend(Person(), Query(limit=99, category_ids=[category(name)])).results))


def list_pages():
    network = StoredNetwork.objects.first().pk
    yield from ["/admin/", f"{NETWORKS}mapping/", f"{NETWORKS}{network}/download/?edges"]
    yield "/admin/recommender/trainingrun/dashboard/"
    for model in admin.site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        yield reverse(f"{name}_changelist") + "?q=horror1"
        if row := model._default_manager.first():
            yield reverse(f"{name}_change", args=[row.pk])


def test_every_page_answers_staff_within_budget(
    trained, admin_client, owner, django_assert_max_num_queries
):
    for page in list(list_pages()):
        assert admin_client.get(page, follow=True).status_code == 200, page
        with django_assert_max_num_queries(BUDGET, info=page):
            admin_client.get(page)


def test_every_page_turns_a_member_away(trained, client, owner):
    client.force_login(owner)
    for page in list(list_pages()):
        assert "/admin/login/" in client.get(page).url


@pytest.fixture
def staff_client(client, owner):
    """The owner, signed in as staff with no permissions."""
    owner.is_staff = True
    owner.save()
    client.force_login(owner)
    return client


def test_staff_need_permission_to_see_the_model(trained, staff_client):
    assert "is serving" not in staff_client.get("/admin/").text
    assert {staff_client.get(page).status_code for page in list(list_pages())[1:4]} == {403}


def test_staff_who_may_see_the_model_cannot_steer_it(trained, staff_client, owner):
    owner.user_permissions.add(Permission.objects.get(codename="view_trainingrun"))
    assert "is serving" in staff_client.get("/admin/").text
    assert staff_client.post(CONTROL, {"retrain": ""}).status_code == 403


@pytest.fixture
def edited(trained, admin_client):
    """Since training, horror has gained comedy0 and lost horror0, and horror1 has been hidden."""
    items = "/admin/ratings/item/"
    act(admin_client, items, "add_to_category", [key("comedy0")], category=category("horror"))
    act(admin_client, items, "remove_from_category", [key("horror0")], category=category("horror"))
    act(admin_client, items, "hide", [key("horror1")])


def test_category_edits_show_at_once(edited):
    assert offered_in("horror") == {"comedy0"} | {f"horror{n}" for n in range(2, 12)}


def test_category_edits_call_for_retraining(edited, admin_client):
    assert runs.is_stale() and "before the latest edits" in admin_client.get(CATEGORIES).text


def test_a_merge_of_categories_shows_at_once(edited, admin_client):
    offered_in("horror")  # so that the merge has a cached catalogue to replace
    pair = [category("horror"), category("comedy")]
    act(admin_client, CATEGORIES, "merge", pair, category=category("comedy"))
    assert len(offered_in("comedy")) == 22 and Category.objects.count() == 2


def test_the_page_for_deleting_an_item_counts_its_ratings(rated, admin_client):
    page = f"/admin/ratings/item/{key('horror0')}/delete/"
    going = Rating.objects.filter(item=key("horror0")).count()
    assert f"Ratings: {going}" in admin_client.get(page).text


def test_a_deleted_item_goes_with_its_ratings(trained, admin_client):
    count, going = Rating.objects.count(), Rating.objects.filter(item=key("horror0")).count()
    admin_client.post(f"/admin/ratings/item/{key('horror0')}/delete/", {"post": "yes"})
    assert "horror0" not in offered_in("horror") and Rating.objects.count() == count - going


def test_a_discovered_cluster_is_adopted(admin_client):
    store_ratings(club.simulate())
    cluster = runs.train().networks.get()
    assert "horror" in cluster.typical_items + admin_client.get(f"{NETWORKS}?kind=cluster").text
    runs.train()
    act(admin_client, NETWORKS, "adopt", [cluster.pk], name="Everything")
    assert len(offered_in("Everything")) == 36


def test_a_number_too_large_for_postgresql_is_refused(admin_client):
    schedule = admin_client.get("/admin/recommender/publication/").url
    for page, name in [("/admin/recsite/apikey/add/", "rate_limit"), (schedule, "interval")]:
        response = admin_client.post(page, {"name": "shop", name: 9_999_999_999})
        assert list(response.context["adminform"].form.errors) == [name]


@pytest.fixture
def secret(admin_client):
    """What the admin shows for a new API key."""
    shown = admin_client.post("/admin/recsite/apikey/add/", {"name": "shop", "rate_limit": 9}).text
    return re.search(r"rs_[\w-]{43}", shown)[0]


def test_a_new_key_is_shown_to_its_maker(secret):
    assert ApiKey.find(secret).name == "shop"


def test_a_key_can_be_revoked(admin_client, secret):
    pk = ApiKey.find(secret).pk
    act(admin_client, "/admin/recsite/apikey/", "revoke", [pk])
    assert not ApiKey.find(secret)


@pytest.mark.parametrize("change", [{"hidden": True}, {"aliases": ["x"]}, {"categories": ["x"]}])
def test_an_open_form_does_not_undo_a_change_made_meanwhile(rated, admin_client, change):
    page = f"/admin/ratings/item/{key('horror0')}/change/"
    form = {"external_id": "horror0", "title": "New", "categories": category("horror")}
    form |= {"aliases-TOTAL_FORMS": 0, "aliases-INITIAL_FORMS": 0}

    def save(shown):
        fingerprint = re.search(r'name="fingerprint" value="(\w+)"', shown.text)[1]
        return admin_client.post(page, form | {"fingerprint": fingerprint})

    shown = admin_client.get(page)
    store_items([{"external_id": "horror0"} | change])
    refused = save(shown)
    assert "Someone changed this" in refused.text and not Item.objects.search("new").exists()
    assert save(refused).status_code == 302
    assert Item.objects.search("new").get().external_id == "horror0"


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ('{"price": 2, "old": null}', {"price": 2}),
        ("", {}),
        ("[]", {"old": 1}),
        ("{", {"old": 1}),
        (r'{"a": "\ud800"}', {"old": 1}),
    ],
)
def test_staff_edit_attributes_as_a_json_object(admin_client, typed, stored):
    item = Item.objects.create(external_id="a", attributes={"old": 1})
    form = {"external_id": "a", "aliases-TOTAL_FORMS": 0, "aliases-INITIAL_FORMS": 0}
    admin_client.post(f"/admin/ratings/item/{item.pk}/change/", form | {"attributes": typed})
    assert Item.objects.get().attributes == stored
