"""No permission lets staff do what another one guards."""

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile

from ratings.models import Category, Item, Rater, Rating, Upload
from ratings.writing.catalogue import store_items
from ratings.writing.opinions import store_ratings
from recsite.models import ApiKey
from tests.club import key

pytestmark = pytest.mark.django_db
NEW_PASSWORD = {"password1": "a new one!", "password2": "a new one!"}


@pytest.fixture
def staff(client, other):
    """Sign in as a member of staff with just these permissions."""

    def sign_in(*codenames):
        User.objects.filter(pk=other.pk).update(is_staff=True)
        other.user_permissions.set([Permission.objects.get(codename=name) for name in codenames])
        client.force_login(other)
        return client

    return sign_in


def act(client, page, action, keys, **data):
    return client.post(page, {"action": action, "_selected_action": keys, "confirmed": 1} | data)


def has_new_password(account):
    account.refresh_from_db()
    return account.check_password("a new one!")


def test_staff_cannot_grant_privileges(staff, other):
    form = {"username": "renamed", "date_joined_0": "2020-01-01", "date_joined_1": "00:00"}
    form |= {"is_active": "on", "is_superuser": "on", "groups": Group.objects.create(name="a").pk}
    form |= {"user_permissions": Permission.objects.get(codename="delete_item").pk}
    staff("change_user").post(f"/admin/auth/user/{other.pk}/change/", form)
    changed = User.objects.get(pk=other.pk)
    assert changed.username == "renamed" and not changed.groups.exists()
    assert changed.get_all_permissions() == {"auth.change_user"}


def test_staff_cannot_add_permissions_to_a_group(staff):
    page = f"/admin/auth/group/{Group.objects.create(name='editors').pk}/change/"
    assert staff("change_group").post(page, {"name": "editors"}).status_code == 403


@pytest.mark.parametrize("privilege", ["is_staff", "is_superuser"])
def test_staff_cannot_take_over_or_delete_a_privileged_account(staff, owner, privilege):
    User.objects.filter(pk=owner.pk).update(**{privilege: True})
    client, page = staff("change_user", "reset_password", "delete_user"), "/admin/auth/user/"
    for action in ("password", "change", "delete"):
        assert client.post(f"{page}{owner.pk}/{action}/", NEW_PASSWORD).status_code == 403
    act(client, page, "delete_selected", owner.pk)
    assert not has_new_password(owner)


def test_the_permission_to_reset_passwords_shows_the_way_to_the_form(staff, owner):
    client = staff("reset_password")
    assert 'href="/admin/auth/user/"' in client.get("/admin/").text
    assert f"/admin/auth/user/{owner.pk}/password/" in client.get("/admin/auth/user/").text


def test_the_permission_to_reset_passwords_allows_no_other_change(staff, owner):
    client, page = staff("reset_password"), f"/admin/auth/user/{owner.pk}/change/"
    assert client.post(page, {"username": "renamed"}).status_code == 403


def test_resetting_a_password_has_a_permission_of_its_own(staff, owner):
    client, page = staff("reset_password"), f"/admin/auth/user/{owner.pk}/password/"
    assert client.post(page, NEW_PASSWORD, follow=True).status_code == 200
    assert has_new_password(owner)


@pytest.mark.parametrize("page", ["ratings/item", "ratings/rater", "auth/user"])
def test_deleting_ratings_takes_its_permission_by_any_route(staff, owner, page):
    rater = Rater.objects.of(owner)
    store_ratings([(rater.external_id, "a", 5, None)])
    name = page.partition("/")[2]
    pk = {"item": key("a"), "rater": rater.pk, "user": owner.pk}[name]
    client = staff(f"view_{name}", f"delete_{name}")
    assert client.post(f"/admin/{page}/{pk}/delete/", {"post": "yes"}).status_code == 403
    act(client, f"/admin/{page}/", "delete_selected", pk)
    assert Rating.objects.exists()
    client = staff(f"view_{name}", f"delete_{name}", "delete_rating")
    act(client, f"/admin/{page}/", "delete_selected", pk)
    assert not Rating.objects.exists()


def test_an_unrated_item_takes_no_permission_for_ratings(staff):
    store_items([{"external_id": "a"}])
    staff("delete_item").post(f"/admin/ratings/item/{key('a')}/delete/", {"post": "yes"})
    assert not Item.objects.exists()


@pytest.mark.parametrize(("more", "left"), [([], 2), (["change_category", "change_item"], 1)])
def test_merging_takes_the_permissions_for_what_it_changes(staff, more, left):
    keys = [Category.objects.create(name=name).pk for name in "ab"]
    client = staff("view_category", "delete_category", *more)
    act(client, "/admin/ratings/category/", "merge", keys, category=keys[0])
    assert Category.objects.count() == left


def test_staff_cannot_give_themselves_a_history(staff):
    rater = Rater.objects.create(external_id="42")
    form = {"external_id": "43", "username": "other"}
    staff("change_rater").post(f"/admin/ratings/rater/{rater.pk}/change/", form)
    rater.refresh_from_db()
    assert (rater.external_id, rater.account) == ("43", None)


@pytest.mark.parametrize(
    ("kind", "needed"),
    [
        ("items", ["add_category", "add_item", "change_item"]),
        ("ratings", ["add_item", "add_rater", "add_rating", "change_rating"]),
    ],
)
def test_an_import_takes_the_permissions_for_what_it_stores(staff, kind, needed):
    def upload(client):
        file = SimpleUploadedFile("a.csv", b"user,item\nu,a\n")
        return client.post("/admin/ratings/upload/add/", {"kind": kind, "file": file})

    refusal = upload(staff("add_upload")).text
    assert ", ".join(needed).replace("_", " ") in refusal and not Upload.objects.exists()
    assert upload(staff("add_upload", *needed)).status_code == 302


def test_adding_imports_does_not_show_other_peoples(staff, owner):
    upload = Upload.objects.create(kind="ratings", name="theirs.csv", owner=owner)
    assert staff("add_upload").get(f"/admin/ratings/upload/{upload.pk}/change/").status_code == 404


def test_a_key_may_do_no_more_than_its_maker(staff):
    views = [f"view_{name}" for name in ("item", "category", "rater", "rating")]
    client, page = staff("add_apikey", "change_apikey", *views), "/admin/recsite/apikey/"
    form = {"name": "shop", "rate_limit": 9}
    assert "what you may not" in client.post(f"{page}add/", form).text
    client.post(f"{page}add/", form | {"read_only": "on"})
    client.post(f"{page}{ApiKey.objects.get().pk}/change/", form)
    assert ApiKey.objects.get().read_only


def test_the_permission_for_the_schedule_shows_the_buttons_that_steer(staff, trained):
    client = staff("change_publication")
    for page in ("/admin/", "/admin/recommender/trainingrun/dashboard/"):
        assert "Retrain now" in client.get(page).text


@pytest.mark.parametrize(("more", "stored"), [([], 3), (["change_scale"], 50)])
def test_an_import_sets_the_scale_only_for_staff_who_may(
    staff, django_capture_on_commit_callbacks, more, stored
):
    client = staff("add_upload", "add_item", "add_rater", "add_rating", "change_rating", *more)
    form = {"kind": "ratings", "file": SimpleUploadedFile("a.csv", b"u,a,50\n")}
    with django_capture_on_commit_callbacks(execute=True):
        page = client.post("/admin/ratings/upload/add/", form).url
    form = {"kind": "ratings", "scale": "0:100:1"}
    form |= {f"column_{n}": name for n, name in enumerate(["user", "item", "rating"])}
    for button in ("again", "import"):
        with django_capture_on_commit_callbacks(execute=True):
            client.post(page, form | {button: 1, "check": client.get(page).context["check"]})
    assert Rating.objects.get().value == stored
