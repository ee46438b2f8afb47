import secrets
from datetime import datetime, timedelta
from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from ratings.jobs.models import Job, JobQuerySet

INVITED_FOR = timedelta(days=14)


def make_token() -> str:
    return secrets.token_urlsafe(16)


def next_expiry() -> datetime:
    return timezone.now() + INVITED_FOR


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def usable(self) -> Self:
        return self.filter(account=None, expires_at__gt=timezone.now())


class Invitation(models.Model):
    """Lets one person sign up, even if the site is private."""

    name = models.CharField("for", max_length=254)
    email = models.EmailField("e-mail address", blank=True)
    token = models.CharField(max_length=32, unique=True, default=make_token, editable=False)
    expires_at = models.DateTimeField("expires", default=next_expiry)
    account = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.CASCADE,
        null=True,
        related_name="+",
        verbose_name="used by",
    )

    objects = InvitationQuerySet.as_manager()

    class Meta:
        default_permissions = ("add", "delete", "view")
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Invitation {self.pk}"  # not its name, which the admin's history would keep

    @property
    def is_usable(self) -> bool:
        return not self.account_id and self.expires_at > timezone.now()


class Mail(Job):
    """The link of an invitation, or one to reset an account's password, for a worker to send."""

    account = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+"
    )
    invitation = models.ForeignKey(Invitation, models.CASCADE, null=True, related_name="mails")
    origin = models.CharField(max_length=300, editable=False)  # of the link
    created_at = models.DateTimeField("asked for", auto_now_add=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        verbose_name = "e-mail"
        default_permissions = ()  # those for passwords and invitations cover it
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"E-mail {self.pk}"

    @property
    def address(self) -> str:
        recipient = self.invitation or self.account
        return recipient.email if recipient else ""


class FormPost(models.Model):
    """A recent use of a throttled form."""

    key = models.CharField(max_length=100, db_index=True)
    at = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return self.key
