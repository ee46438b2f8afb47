"""Send links to reset passwords, as jobs, so that no request waits for the mail server."""

from datetime import timedelta

from django.contrib.auth.tokens import default_token_generator
from django.core.mail import EmailMessage
from django.db.models import Exists, OuterRef, QuerySet
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

from ratings.jobs.attempts import attempting, renew_lease
from ratings.jobs.models import Status
from recsite.models import ResetMail, SiteOptions

PAUSES = {1: timedelta(seconds=30), 2: timedelta(minutes=10)}  # after each attempt that fails
KEPT_FOR = timedelta(days=7)


def send(mail_id: int) -> None:
    """Attempt it, if it is still to be sent. The link is made now, so it is never stored."""
    if not (mail := ResetMail.objects.claim(mail_id)):
        return
    with attempting(mail):
        _compose(mail).send()
        renew_lease(mail, status=Status.DONE, error="")
    if pause := PAUSES.get(mail.attempts):
        waiting = ResetMail.objects.filter(pk=mail_id, status=Status.WAITING)
        waiting.update(deadline=timezone.now() + pause)


def select_undelivered() -> QuerySet[ResetMail]:
    """Those whose last attempt failed, and whose account has been sent none since."""
    later = ResetMail.objects.filter(
        account=OuterRef("account"), pk__gt=OuterRef("pk"), status=Status.DONE
    )
    return ResetMail.objects.exclude(error="").exclude(Exists(later))


def prune() -> None:
    ResetMail.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()


def _compose(mail: ResetMail) -> EmailMessage:
    account = mail.account
    context = {
        "user": account,
        "name": SiteOptions.load().name,
        "origin": mail.origin,
        "uid": urlsafe_base64_encode(str(account.pk).encode()),
        "token": default_token_generator.make_token(account),
    }
    subject = " ".join(render_to_string("accounts/reset_subject.txt", context).split())
    body = render_to_string("accounts/reset_email.txt", context)
    return EmailMessage(subject, body, to=[account.email])
