"""Read the operator's variables. A wrong one stops start-up with a message that names the fix."""

import os
from collections.abc import Sequence
from typing import Any, NoReturn
from urllib.parse import parse_qsl, urlencode, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

MIN_SECRET_LENGTH = 32

MAIL_SECONDS = 15
_SMTP_OPTIONS = {
    "host": "HOST",
    "port": "PORT",
    "username": "HOST_USER",
    "password": "HOST_PASSWORD",
    "use_tls": "USE_TLS",
    "use_ssl": "USE_SSL",
}


def read_choice(name: str, choices: Sequence[str], default: str) -> str:
    value = os.environ.get(name) or default
    matches = [choice for choice in choices if choice.lower() == value.lower()]
    return matches[0] if matches else _refuse(name, " or ".join(choices))


def read_count(name: str, default: int, least: int = 0) -> int:
    value = os.environ.get(name) or str(default)
    is_valid = value.isdecimal() and int(value) >= least
    return int(value) if is_valid else _refuse(name, f"a whole number from {least} up")


def read_url(name: str, schemes: Sequence[str], example: str) -> str:
    """Return a URL with one of these schemes. An error never quotes it: it may hold a password."""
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


def read_redis_url() -> str:
    """With TLS, the server's certificate and name are verified unless the address says otherwise.

    The options are rewritten in the one spelling that both Celery and redis-py understand.
    """
    url = read_url("REDIS_URL", ["redis", "rediss"], "redis://host:6379/0")
    address, _, query = url.partition("?")
    options = dict(parse_qsl(query))
    if not url.startswith("rediss:"):
        if any(name.startswith("ssl_") for name in options):
            _refuse("REDIS_URL", "an address that starts with rediss://, since it has TLS options")
        return url
    demand = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if demand not in ("required", "optional", "none"):
        _refuse("REDIS_URL", "an address whose ssl_cert_reqs is required or none")
    checks_name = options.get("ssl_check_hostname", "true").lower() not in ("false", "no", "0")
    options["ssl_cert_reqs"] = demand
    options["ssl_check_hostname"] = str(checks_name and demand != "none").lower()
    return f"{address}?{urlencode(options)}"


def read_secret_key() -> str:
    key = os.environ.get("RECSITE_SECRET_KEY", "")
    if 0 < len(key) < MIN_SECRET_LENGTH:
        _refuse("RECSITE_SECRET_KEY", "something long and random: `openssl rand -hex 32` makes one")
    return key


def read_database() -> dict[str, Any]:
    schemes = ["postgres", "postgresql", "sqlite"]
    url = read_url("DATABASE_URL", schemes, "postgres://user:password@host/name")
    return environ.Env.db_url_config(url) if url else {}


def read_mailer() -> dict[str, Any]:
    """Return an entry for Django's MAILERS, or {} if the site sends no mail."""
    schemes = list(environ.Env.EMAIL_SCHEMES)
    url = read_url("EMAIL_URL", schemes, "smtp+tls://user:password@host:587")
    if not url:
        return {}
    parts = environ.Env.email_url_config(url)
    backend, options = parts["EMAIL_BACKEND"], {}
    if ".smtp." in backend:
        options = {name: parts.get(f"EMAIL_{key}") for name, key in _SMTP_OPTIONS.items()}
        options["timeout"] = MAIL_SECONDS
    elif ".filebased." in backend:
        options = {"file_path": parts["EMAIL_FILE_PATH"]}
    return {"BACKEND": backend, "OPTIONS": options}


def _refuse(name: str, expected: str) -> NoReturn:
    raise ImproperlyConfigured(f"{name} is not valid. Set it to {expected}.")
