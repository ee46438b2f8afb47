import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.db.models import F
from django.test import Client

from ratings.models import Rater, Rating, Revision
from ratings.writing.opinions import store_ratings
from recsite.models import SiteOptions
from tests.club import PASSWORD

pytestmark = pytest.mark.django_db
NEWCOMER = {"username": "new", "password1": PASSWORD, "password2": PASSWORD}


def test_sign_up_leads_to_onboarding(client):
    SiteOptions(open_sign_up=True).save()
    assert client.post("/accounts/sign-up/", NEWCOMER).url == "/welcome/"


@pytest.mark.parametrize("options", [{"open_sign_up": False}, {"private": True}], ids=str)
def test_sign_up_can_be_closed(client, options):
    SiteOptions(**options).save()
    assert client.post("/accounts/sign-up/", NEWCOMER).status_code == 403


@pytest.mark.parametrize(
    ("heading_for", "reached"), [("/me/", "/me/"), ("//example.com/", "/welcome/")]
)
def test_sign_up_leads_on_to_a_page_of_this_site(client, heading_for, reached):
    assert client.post("/accounts/sign-up/", NEWCOMER | {"next": heading_for}).url == reached


def test_a_second_post_of_a_sign_up_signs_in_too():
    Client().post("/accounts/sign-up/", NEWCOMER)
    assert Client().post("/accounts/sign-up/", NEWCOMER).url == "/welcome/"


def test_a_name_that_is_taken_with_another_password_is_refused():
    Client().post("/accounts/sign-up/", NEWCOMER)
    other = NEWCOMER | {"password1": "another one!", "password2": "another one!"}
    assert "is taken" in Client().post("/accounts/sign-up/", other).text


def test_an_address_cannot_be_taken_as_a_username(client):
    form = NEWCOMER | {"username": "owner@example.com"}
    assert "without @" in client.post("/accounts/sign-up/", form).text


def test_a_second_post_of_a_new_password_leaves_one_signed_in(client, owner):
    client.force_login(owner)
    twin = Client()
    twin.cookies["sessionid"] = client.cookies["sessionid"].value
    form = {"username": "owner", "old_password": PASSWORD}
    form |= {"new_password1": "a new one!", "new_password2": "a new one!"}
    client.post("/accounts/password/", form)
    assert "Signed in as" in twin.post("/accounts/password/", form, follow=True).text


def test_a_visitor_cannot_sign_in_there_without_the_password(client, owner):
    form = {"username": "owner", "new_password1": "a guess", "new_password2": "a guess"}
    assert "sign-in" in client.post("/accounts/password/", form).url


@pytest.mark.parametrize("page", ["/accounts/sign-in/", "/admin/login/"])
@pytest.mark.parametrize("typed", ["Émile.B", "émile.b", "EB@Example.com"])
def test_one_signs_in_by_name_or_address_in_any_case(client, page, typed):
    User.objects.create_user("émilexb", password="not this one")
    User.objects.create_user("Émile.B", "eb@example.com", PASSWORD, is_staff=True)
    assert client.post(page, {"username": typed, "password": PASSWORD}).status_code == 302


@pytest.fixture
def locked_out(client, owner):
    for typed in ["owner", "OWNER", owner.email] * 4:
        response = client.post("/accounts/sign-in/", {"username": typed, "password": "guess"})
    return response


def test_all_spellings_share_a_lockout_whose_page_gives_the_time(locked_out):
    assert "Try again in 15 minutes" in locked_out.text


def test_a_reset_lifts_a_lockout(client, locked_out, used_link):
    form = {"username": "owner", "password": "a new one!"}
    assert client.post("/accounts/sign-in/", form).status_code == 302


def test_a_reset_by_staff_lifts_a_lockout(locked_out, admin_client, owner):
    form = {"password1": "a new one!", "password2": "a new one!"}
    admin_client.post(f"/admin/auth/user/{owner.pk}/password/", form)
    assert not AccessAttempt.objects.exists()


def test_the_reset_page_says_when_the_site_sends_no_mail(client):
    assert "sends no e-mail" in client.get("/accounts/reset/").text


@pytest.fixture
def used_link(client, owner, settings, mailoutbox, django_capture_on_commit_callbacks):
    """The mailed link, with which the owner has set a new password."""
    settings.MAILERS = {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}
    settings.SITE_URL = "https://club.example"
    with django_capture_on_commit_callbacks(execute=True):
        client.post("/accounts/reset/", {"email": owner.email})
    link = re.search(r"https://club\.example(/\S+)", mailoutbox[0].body)[1]
    client.post(
        client.get(link).url, {"new_password1": "a new one!", "new_password2": "a new one!"}
    )
    return link


def test_a_password_is_reset_by_a_link_to_the_configured_address(owner, used_link):
    owner.refresh_from_db()
    assert owner.check_password("a new one!")


def test_a_reset_link_works_only_once(client, used_link):
    assert "expired" in client.get(used_link, follow=True).text


@pytest.fixture
def leaver(client, owner):
    """The client of a member who gave one of the site's two ratings."""
    store_ratings([(Rater.objects.of(owner).external_id, "a", 5, None), ("someone", "a", 4, None)])
    client.force_login(owner)
    return client


def test_deleting_an_account_takes_the_password(leaver):
    leaver.post("/accounts/delete/", {"password": "wrong"})
    assert Rating.objects.count() == 2


def test_deleting_an_account_erases_its_ratings(leaver):
    revision = str(Revision.load())
    leaver.post("/accounts/delete/", {"password": PASSWORD})
    assert not User.objects.exists() and Rating.objects.get().rater.external_id == "someone"
    assert str(Revision.load()) != revision


def test_the_last_administrator_cannot_leave(admin_client):
    assert (
        "only administrator"
        in admin_client.post("/accounts/delete/", {"password": "password"}).text
    )


@pytest.mark.parametrize("page", ["/accounts/sign-in/", "/admin/login/"])
def test_guessing_a_password_is_locked_out(client, owner, page):
    for _ in range(10):
        client.post(page, {"username": "owner", "password": "guess"})
    assert client.post(page, {"username": "owner", "password": PASSWORD}).status_code == 429


def test_a_lockout_ends_on_time_however_often_one_tries(client, owner):
    def sign_in(password):
        return client.post("/accounts/sign-in/", {"username": "owner", "password": password})

    for _ in range(10):
        sign_in("guess")
    for status in (429, 302):
        AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=10))
        assert sign_in(PASSWORD).status_code == status


@pytest.mark.parametrize(("page", "limit"), [("/accounts/sign-up/", 60), ("/accounts/reset/", 10)])
def test_open_forms_are_throttled_by_the_address_that_the_proxy_saw(client, settings, page, limit):
    settings.PROXY_COUNT = 1

    def post(forwarded):
        return client.post(page, headers={"X-Forwarded-For": forwarded}).status_code

    assert [post(f"made-up-{n}, 192.0.2.1") for n in range(limit + 1)] == [200] * limit + [429]
    assert post("192.0.2.2") == 200


@pytest.mark.parametrize(
    "hop",
    ["192.0.2.1:40{n}", "[2001:db8::1]:40{n}", "2001:db8::{n}", "[::ffff:192.0.2.1]:4{n}", "_{n}"],
)
def test_a_lockout_holds_however_the_proxy_writes_the_address(client, owner, settings, hop):
    settings.PROXY_COUNT = 1

    def sign_in(password, forwarded):
        data, headers = {"username": "owner", "password": password}, {"X-Forwarded-For": forwarded}
        return client.post("/accounts/sign-in/", data, headers=headers).status_code

    for n in range(10):
        sign_in("guess", hop.format(n=n))
    assert sign_in(PASSWORD, hop.format(n=10)) == 429
    assert sign_in(PASSWORD, "192.0.2.2:400") == 302
