import re

import pytest
from django.contrib import admin
from django.contrib.auth.models import Permission
from django.urls import reverse

from ratings.models import Category, Item, Rater, Rating, Revision
from ratings.writing.catalogue import store_items
from ratings.writing.opinions import store_ratings
from recommender.engine.ranking.filters import Query
from recommender.models import Publication, StoredNetwork
from recommender.serving.lists import recommend
from recommender.serving.people import Person
from recommender.training import runs, versions
from recsite.models import ApiKey
from tests import club
from tests.club import ids, key

pytestmark = pytest.mark.django_db
CONTROL = "/admin/recommender/trainingrun/control/"
NETWORKS = "/admin/recommender/storednetwork/"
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


def test_every_page_answers_staff_within_budget_and_nobody_else(
    trained, admin_client, client, owner, django_assert_max_num_queries
):
    client.force_login(owner)
    for page in list(list_pages()):
        assert admin_client.get(page, follow=True).status_code == 200, page
        with django_assert_max_num_queries(BUDGET, info=page):
            admin_client.get(page)
        assert "/admin/login/" in client.get(page).url


def test_staff_need_permission_to_see_or_steer_the_model(trained, client, owner):
    owner.is_staff = True
    owner.save()
    client.force_login(owner)
    assert "is serving" not in client.get("/admin/").text
    assert {client.get(page).status_code for page in list(list_pages())[1:4]} == {403}
    owner.user_permissions.add(Permission.objects.get(codename="view_trainingrun"))
    assert "is serving" in client.get("/admin/").text
    assert client.post(CONTROL, {"retrain": ""}).status_code == 403


def test_category_edits_show_at_once_and_call_for_retraining(trained, admin_client):
    items, categories = "/admin/ratings/item/", "/admin/ratings/category/"
    act(admin_client, items, "add_to_category", [key("comedy0")], category=category("horror"))
    act(admin_client, items, "remove_from_category", [key("horror0")], category=category("horror"))
    act(admin_client, items, "hide", [key("horror1")])
    assert offered_in("horror") == {"comedy0"} | {f"horror{n}" for n in range(2, 12)}
    assert runs.is_stale() and "before the latest edits" in admin_client.get(categories).text

    pair = [category("horror"), category("comedy")]
    act(admin_client, categories, "merge", pair, category=category("comedy"))
    assert len(offered_in("comedy")) == 22 and Category.objects.count() == 2


def test_deleting_an_item_counts_its_ratings_and_erases_them(trained, admin_client):
    page, count = f"/admin/ratings/item/{key('horror0')}/delete/", Rating.objects.count()
    going = Rating.objects.filter(item=key("horror0")).count()
    assert f"Ratings: {going}" in admin_client.get(page).text
    admin_client.post(page, {"post": "yes"})
    assert "horror0" not in offered_in("horror") and Rating.objects.count() == count - going


def test_select_all_deletes_any_number_of_rows(admin_client):
    store_ratings([(str(n), "a", 3, None) for n in range(2500)])
    data = {"action": "delete_selected", "select_across": "1", "_selected_action": [1]}
    page = admin_client.post("/admin/ratings/rater/", data).text
    assert "Delete 2,500 raters and 2,500 ratings" in page and page.count("_selected_action") == 1
    admin_client.post("/admin/ratings/rater/", data | {"confirmed": "1"})
    assert not Rating.objects.exists()


def test_a_discovered_cluster_is_adopted(admin_client):
    store_ratings(club.simulate())
    cluster = runs.train().networks.get()
    assert "horror" in cluster.typical_items + admin_client.get(f"{NETWORKS}?kind=cluster").text
    runs.train()
    act(admin_client, NETWORKS, "adopt", [cluster.pk], name="Everything")
    assert len(offered_in("Everything")) == 36


def test_a_roll_back_stays_until_released(
    trained, admin_client, django_capture_on_commit_callbacks
):
    runs.train()
    admin_client.post(CONTROL, {"roll_back": trained.pk})
    newest = [runs.train() for _ in range(versions.KEPT_MODELS)][-1]
    assert recommend(Person(), Query()).model == trained.pk

    admin_client.post(CONTROL, {"release": ""})
    assert recommend(Person(), Query()).model == newest.pk
    with django_capture_on_commit_callbacks(execute=True):
        admin_client.post(CONTROL, {"retrain": ""})
    assert Publication.load().active_id == newest.pk + 1
    assert (
        "no longer kept" in admin_client.post(CONTROL, {"roll_back": trained.pk}, follow=True).text
    )


@pytest.mark.parametrize("engine", ["gaussian", "discrete"])
def test_the_explorer_infers_and_keeps_titles_as_text(rated, admin_client, engine):
    Item.objects.update(title="</script><b>=")
    page = f"{NETWORKS}{runs.train(engine).networks.get(name='horror').pk}"
    node = admin_client.get(f"{page}/change/").context["members"][0].position

    response = admin_client.get(f"{page}/change/", {"focus": node, "node": node, "rating": "5"})

    top = response.context["moves"][0]
    assert top.after > top.before and "<b>=" not in response.text
    assert all(node in (e.parent.position, e.child.position) for e in response.context["edges"])
    assert b"item_horror0" in b"".join(admin_client.get(f"{page}/download/"))
    assert re.search(
        r'"horror0",.*"010","horror"', admin_client.get(f"{NETWORKS}mapping/?download").text
    )


def test_linking_a_rater_keeps_what_the_account_had_rated(admin_client, owner):
    store_ratings([("42", "a", 5, None), (Rater.objects.of(owner).external_id, "b", 3, None)])
    page = f"/admin/ratings/rater/{Rater.objects.get(external_id='42').pk}/change/"
    admin_client.post(page, {"external_id": "42", "username": "owner"})
    assert Rater.objects.get().account == owner and Rater.objects.of(owner).ratings.count() == 2


def test_a_rating_is_edited_within_the_scale_which_is_then_fixed(admin_client):
    store_ratings([("u", "a", 5, None)])
    page, revision = (
        f"/admin/ratings/rating/{Rating.objects.get().pk}/change/",
        str(Revision.load()),
    )
    assert "outside the scale" in admin_client.post(page, {"value": 9}).text
    admin_client.post(page, {"value": 2})
    assert Rating.objects.get().value == 2 and str(Revision.load()) != revision
    assert 'name="maximum"' not in admin_client.get("/admin/ratings/scale/", follow=True).text


def test_an_account_is_not_moved_to_another_history_unawares(admin_client, owner):
    Rater.objects.create(external_id="first", account=owner)
    page = f"/admin/ratings/rater/{Rater.objects.create(external_id='second').pk}/change/"
    response = admin_client.post(page, {"external_id": "second", "username": "owner"})
    assert "owner already has the rater first" in response.text
    assert Rater.objects.of(owner).external_id == "first"


@pytest.mark.parametrize("step", ["0", "-1", "", "nan"])
def test_a_bad_step_is_explained_once_the_ends_are_fixed(admin_client, step):
    store_ratings([("u", "a", 5, None)])
    page = admin_client.get("/admin/ratings/scale/").url
    assert admin_client.post(page, {"step": step}).context["errors"]


def test_a_number_too_large_for_postgresql_is_refused(admin_client):
    schedule = admin_client.get("/admin/recommender/publication/").url
    for page, name in [("/admin/recsite/apikey/add/", "rate_limit"), (schedule, "interval")]:
        response = admin_client.post(page, {"name": "shop", name: 9_999_999_999})
        assert list(response.context["adminform"].form.errors) == [name]


def test_a_key_is_shown_once_and_can_be_revoked(admin_client):
    shown = admin_client.post("/admin/recsite/apikey/add/", {"name": "shop", "rate_limit": 9}).text
    secret = re.search(r"rs_[\w-]{43}", shown)[0]
    pk = ApiKey.objects.opened_by(secret).get().pk
    act(admin_client, "/admin/recsite/apikey/", "revoke", [pk])
    assert not ApiKey.objects.opened_by(secret).exists()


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
