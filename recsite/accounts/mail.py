"""Links to sign up or to reset a password. Jobs mail them, so no request waits for a server."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core.mail import EmailMessage
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

from ratings.jobs.attempts import attempting, renew_lease
from ratings.jobs.models import Status
from recsite.models import Invitation, Mail, SiteOptions

PAUSES = {1: timedelta(seconds=30), 2: timedelta(minutes=10)}  # after each attempt that fails
KEPT_FOR = timedelta(days=7)


def send(mail_id: int) -> None:
    """Attempt it, if it is still to be sent."""
    if not (mail := Mail.objects.claim(mail_id)):
        return
    with attempting(mail):
        _compose(mail).send()
        renew_lease(mail, status=Status.DONE, error="")
    if pause := PAUSES.get(mail.attempts):
        waiting = Mail.objects.filter(pk=mail_id, status=Status.WAITING)
        waiting.update(deadline=timezone.now() + pause)


def select_undelivered() -> QuerySet[Mail]:
    """Those whose last attempt failed, unless the account got a later one or the link was used."""
    later = Mail.objects.filter(
        account=OuterRef("account"), pk__gt=OuterRef("pk"), status=Status.DONE
    )
    return Mail.objects.filter(~Exists(later), invitation__account=None).exclude(error="")


def find_origin(request: HttpRequest) -> str:
    """The configured address, where there is one, so that a Host header cannot redirect a link."""
    return settings.SITE_URL or f"{request.scheme}://{request.get_host()}"


def make_reset_link(origin: str, account: User) -> str:
    """It is signed, not stored, and stops working when the account's password changes."""
    uid = urlsafe_base64_encode(str(account.pk).encode())
    token = default_token_generator.make_token(account)
    return origin + reverse("password_reset_confirm", args=[uid, token])


def make_invitation_link(origin: str, invitation: Invitation) -> str:
    return origin + reverse("invitation", args=[invitation.token])


def prune() -> None:
    Mail.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
    Invitation.objects.filter(expires_at__lt=timezone.now() - KEPT_FOR).delete()


def _compose(mail: Mail) -> EmailMessage:
    if mail.invitation:
        kind, link = "invitation", make_invitation_link(mail.origin, mail.invitation)
    else:
        assert mail.account
        kind, link = "reset", make_reset_link(mail.origin, mail.account)
    context = {"mail": mail, "name": SiteOptions.load().name, "link": link}
    subject = " ".join(render_to_string(f"accounts/{kind}_subject.txt", context).split())
    body = render_to_string(f"accounts/{kind}_email.txt", context)
    return EmailMessage(subject, body, to=[mail.address])
