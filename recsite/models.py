import hashlib
import secrets
from typing import Self

from django.db import models

from ratings.models import Singleton


def _digest(secret: str) -> str:
    # A key has 256 random bits, so a fast hash protects it as well as a slow one would.
    return hashlib.sha256(secret.encode()).hexdigest()


class ApiKeyQuerySet(models.QuerySet["ApiKey"]):
    def opened_by(self, secret: str) -> Self:
        return self.filter(digest=_digest(secret), revoked=False)


class ApiKey(models.Model):
    """Lets a program act for the whole site. Only a hash of the key is stored."""

    name = models.CharField(max_length=100, help_text="Who or what uses it.")
    read_only = models.BooleanField(default=False)
    revoked = models.BooleanField(default=False)
    rate_limit = models.PositiveIntegerField(default=600_000, help_text="Requests a minute.")
    prefix = models.CharField("starts with", max_length=10, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = ApiKeyQuerySet.as_manager()

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return self.name

    def issue(self) -> str:
        """Save a new key and return it. Only this instance will ever know it."""
        self.secret = f"rs_{secrets.token_urlsafe(32)}"
        self.prefix, self.digest = self.secret[:8], _digest(self.secret)
        self.save()
        return self.secret


class SiteOptions(Singleton):
    name = models.CharField(max_length=40, default="Recsite")
    private = models.BooleanField(default=False, help_text="Visitors must sign in to see anything.")
    open_sign_up = models.BooleanField(
        "anyone may sign up", default=True, help_text="If not, staff make accounts under Users."
    )
    uploads_add_items = models.BooleanField(
        default=False,
        help_text="Rows of a person's uploaded history that match nothing become new items.",
    )

    class Meta:
        verbose_name = verbose_name_plural = "site options"
        permissions = [("reset_password", "Can reset members’ passwords")]

    def __str__(self) -> str:
        return "Site options"


class FormPost(models.Model):
    """A recent use of a throttled form."""

    key = models.CharField(max_length=100, db_index=True)
    at = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return self.key
