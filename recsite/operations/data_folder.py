"""The folder that holds the SQLite files, the generated secret key and caches."""

import os
import secrets
from pathlib import Path

SECRET_KEY_FILE = "secret_key"


def locate() -> Path:
    return Path(os.environ.get("RECSITE_DATA_DIR") or "data").resolve()


def is_needed() -> bool:
    return not all(map(os.environ.get, ["DATABASE_URL", "REDIS_URL", "RECSITE_SECRET_KEY"]))


def create() -> None:
    folder = locate()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not read_secret_key():
        (folder / SECRET_KEY_FILE).touch(mode=0o600)
        (folder / SECRET_KEY_FILE).write_text(secrets.token_urlsafe(50))


def read_secret_key() -> str:
    """Return the generated key, or "" before `create` has run; a system check reports that."""
    path = locate() / SECRET_KEY_FILE
    return path.read_text().strip() if path.exists() else ""


def has_secret_key() -> bool:
    return bool(os.environ.get("RECSITE_SECRET_KEY") or read_secret_key())


def switch_to_demo() -> None:
    """Point this process and its children away from the real site's data and servers."""
    create()
    os.environ["RECSITE_DATA_DIR"] = str(locate() / "demo")
    os.environ["RECSITE_DEMO"] = "true"
    for name in ("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "RECSITE_SECRET_KEY"):
        os.environ.pop(name, None)
