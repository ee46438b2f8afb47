import re

import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client
from django.utils import timezone

from recsite.models import Invitation, SiteOptions
from tests.club import PASSWORD

pytestmark = pytest.mark.django_db
PAGE = "/admin/recsite/invitation/"


def accept(link, name="ann"):
    return Client().post(link, {"username": name, "password1": PASSWORD, "password2": PASSWORD})


def find_link(text):
    return re.search(r"http://testserver(/accounts/[\w/-]+)", text)[1]


@pytest.fixture
def link(admin_client):
    SiteOptions(private=True).save()
    return find_link(admin_client.post(f"{PAGE}add/", {"people": "Ann"}, follow=True).text)


def test_a_link_lets_one_person_into_a_private_site(link):
    assert [accept(link, name).status_code for name in ("ann", "bo")] == [302, 404]
    assert Invitation.objects.get().account.username == "ann"


def test_a_second_post_by_that_person_signs_them_in(link):
    assert [accept(link).url for _ in range(2)] == ["/welcome/"] * 2


def test_opening_a_link_or_a_refused_form_does_not_use_it(link):
    Client().get(link)
    assert "is taken" in accept(link, "ADMIN").text and accept(link).status_code == 302


def test_a_link_expires(link):
    Invitation.objects.update(expires_at=timezone.now())
    assert accept(link).status_code == 404 and User.objects.count() == 1


def test_those_with_an_address_are_mailed_once(
    admin_client, settings, mailoutbox, django_capture_on_commit_callbacks
):
    settings.MAILERS = {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}
    with django_capture_on_commit_callbacks(execute=True):
        for _ in range(2):
            admin_client.post(f"{PAGE}add/", {"people": "Ann <a@example.com>\n\nBo", "send": "on"})
    (mail,) = mailoutbox
    assert mail.to == ["a@example.com"] and accept(find_link(mail.body)).status_code == 302


def test_two_addresses_on_a_line_are_refused(admin_client):
    text = admin_client.post(f"{PAGE}add/", {"people": "a@example.com, b@example.com"}).text
    assert "is not one e-mail address" in text and not Invitation.objects.exists()


@pytest.fixture
def make_staff(client, other):
    def grant(*codenames):
        User.objects.filter(pk=other.pk).update(is_staff=True)
        other.user_permissions.set(Permission.objects.filter(codename__in=codenames))
        client.force_login(other)
        return client

    return grant


def test_only_staff_who_may_invite_see_links(link, make_staff):
    assert link not in make_staff("view_invitation").get(PAGE).text


def test_staff_make_a_reset_link_that_works_once_with_no_mail(make_staff, owner):
    page = make_staff("reset_password").post(f"/admin/auth/user/{owner.pk}/link/", {"show": ""})
    link, member = find_link(page.text), Client()
    member.post(
        member.get(link).url, {"new_password1": "a new one!", "new_password2": "a new one!"}
    )
    assert User.objects.get(pk=owner.pk).check_password("a new one!")
    assert "expired" in Client().get(link, follow=True).text


@pytest.mark.parametrize(
    ("right", "whose"), [("reset_password", "admin_user"), ("view_user", "owner")]
)
def test_a_reset_link_takes_the_right_to_reset_that_password(make_staff, request, right, whose):
    page = f"/admin/auth/user/{request.getfixturevalue(whose).pk}/link/"
    assert make_staff(right).post(page, {"show": ""}).status_code == 403
