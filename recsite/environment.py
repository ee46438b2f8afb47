"""Read the operator's variables. A wrong one stops start-up with a message that names the fix."""

import os
from collections.abc import Sequence
from typing import Any, NoReturn
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

MIN_SECRET_LENGTH = 32


def read_choice(name: str, choices: Sequence[str], default: str) -> str:
    value = os.environ.get(name) or default
    matches = [choice for choice in choices if choice.lower() == value.lower()]
    return matches[0] if matches else _refuse(name, " or ".join(choices))


def read_count(name: str, default: int) -> int:
    value = os.environ.get(name) or str(default)
    return int(value) if value.isdecimal() else _refuse(name, "a whole number")


def read_url(name: str, schemes: Sequence[str], example: str) -> str:
    """The value is never echoed, because it may hold a password."""
    url = os.environ.get(name, "")
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in schemes and parts.port != 0  # reading the port checks it
    except ValueError:
        is_valid = False
    return url if is_valid or not url else _refuse(name, f"an address such as {example}")


def read_site_url() -> str:
    example = "https://recs.example.com"
    parts = urlsplit(url := read_url("RECSITE_URL", ["http", "https"], example).rstrip("/").lower())
    if url and (not parts.hostname or url != f"{parts.scheme}://{parts.netloc}"):
        _refuse("RECSITE_URL", f"an address with no path, such as {example}")
    return url


def read_secret_key() -> str:
    key = os.environ.get("RECSITE_SECRET_KEY", "")
    if 0 < len(key) < MIN_SECRET_LENGTH:
        _refuse("RECSITE_SECRET_KEY", "something long and random: `openssl rand -hex 32` makes one")
    return key


def read_database() -> dict[str, Any]:
    schemes = ["postgres", "postgresql", "sqlite"]
    url = read_url("DATABASE_URL", schemes, "postgres://user:password@host/name")
    return environ.Env.db_url_config(url) if url else {}


def read_mail() -> dict[str, Any]:
    schemes = list(environ.Env.EMAIL_SCHEMES)
    url = read_url("EMAIL_URL", schemes, "smtp+tls://user:password@host:587")
    return environ.Env.email_url_config(url) if url else {}


def _refuse(name: str, expected: str) -> NoReturn:
    raise ImproperlyConfigured(f"{name} is not valid. Set it to {expected}.")
