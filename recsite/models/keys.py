import hashlib
import hmac
import re
import secrets
import time

from django.core.exceptions import ValidationError
from django.db import models

from recommender.queries import fetch_models

_ORIGIN = re.compile(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d{1,5})?")
_SIGNATURE = re.compile(r"(?P<expires>[0-9]{1,12})\.(?P<digest>[0-9a-f]{64})")


def normalise_origins(text: str) -> str:
    """Return one origin a line, each as a browser would send it."""
    origins = [origin.removesuffix("/") for origin in text.lower().replace(",", " ").split()]
    if faulty := [origin for origin in origins if not _ORIGIN.fullmatch(origin)]:
        raise ValidationError(f"{faulty[0]!r} is not an origin, such as https://shop.example.")
    return "\n".join(re.sub(r"^(http:.*):80$|^(https:.*):443$", r"\1\2", one) for one in origins)


def _digest(secret: str) -> str:
    # A key has 256 random bits, so a fast hash protects it as well as a slow one would.
    return hashlib.sha256(secret.encode()).hexdigest()


class ApiKeyQuerySet(models.QuerySet["ApiKey"]):
    def allow(self, origin: str) -> bool:
        """Whether any public key may be used from this origin."""
        lists = self.filter(revoked=False).exclude(origins="").values_list("origins", flat=True)
        return any(origin in origins.split() for origins in lists)


class ApiKey(models.Model):
    """Lets a program act for the whole site or, if it has origins, a browser fetch lists.

    Only a hash of the key is stored.
    """

    name = models.CharField(max_length=100, help_text="Who or what uses it.")
    read_only = models.BooleanField(default=False)
    origins = models.TextField(
        blank=True,
        help_text="To make a public key for browsers, list the sites that may use it, such as "
        "https://shop.example, one a line.",
    )
    signing_secret = models.CharField(max_length=64, blank=True, editable=False)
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

    @classmethod
    def find(cls, secret: str) -> ApiKey | None:
        """Return the key, unless it is revoked."""
        keys = fetch_models(cls, "digest = %s AND NOT revoked", [_digest(secret)])
        return keys[0] if keys else None

    @property
    def is_public(self) -> bool:
        return bool(self.origins)

    def is_signed(self, user: str, signature: str) -> bool:
        """A signature is EXPIRES.HEX, where HEX is the HMAC-SHA256 of "EXPIRES:USER"."""
        if not (match := _SIGNATURE.fullmatch(signature)) or int(match["expires"]) < time.time():
            return False
        message = f"{match['expires']}:{user}".encode()
        expected = hmac.digest(self.signing_secret.encode(), message, "sha256").hex()
        return hmac.compare_digest(expected, match["digest"])

    def issue(self) -> str:
        """Save a new key and return it. Only this instance will ever know it."""
        self.secret = f"{'pk' if self.is_public else 'rs'}_{secrets.token_urlsafe(32)}"
        self.signing_secret = secrets.token_hex(32) if self.is_public else ""
        self.prefix, self.digest = self.secret[:8], _digest(self.secret)
        self.save()
        return self.secret
