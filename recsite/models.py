import hashlib
import secrets
from typing import Self

from django.db import models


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
    prefix = models.CharField("starts with", max_length=10, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = ApiKeyQuerySet.as_manager()

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return self.name

    def issue(self) -> str:
        """Save a new key and return it. It cannot be recovered afterwards."""
        secret = f"rs_{secrets.token_urlsafe(32)}"
        self.prefix, self.digest = secret[:8], _digest(secret)
        self.save()
        return secret
