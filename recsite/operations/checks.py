from importlib.util import find_spec
from typing import Any

from django.conf import settings
from django.core.checks import Error
from django.db import connection

from recsite.operations import data_folder


def check_data_folder(**kwargs: Any) -> list[Error]:
    if not data_folder.is_needed() or (settings.DATA_DIR.is_dir() and data_folder.has_secret_key()):
        return []
    lack = "has no secret key" if settings.DATA_DIR.is_dir() else "is missing"
    hint = (
        "Run `migrate` to create it, or point RECSITE_DATA_DIR at yours. To do without one, set "
        "DATABASE_URL, REDIS_URL and RECSITE_SECRET_KEY."
    )
    return [Error(f"The data folder {settings.DATA_DIR} {lack}.", hint, id="recsite.E001")]


def check_sqlite_version(**kwargs: Any) -> list[Error]:
    """Django would refuse it too, but only on connecting, and with no advice."""
    if connection.vendor != "sqlite" or connection.get_database_version() >= (3, 37):
        return []
    found = ".".join(map(str, connection.get_database_version()))
    hint = "Use a Python with a newer SQLite, or set DATABASE_URL to use PostgreSQL."
    return [Error(f"SQLite 3.37 or later is needed, and this is {found}.", hint, id="recsite.E002")]


def check_embeddings(**kwargs: Any) -> list[Error]:
    libraries = ("huggingface_hub", "onnxruntime", "tokenizers")
    if not settings.RECSITE_EMBEDDINGS or all(map(find_spec, libraries)):
        return []
    hint = "Run `pip install -r requirements-embeddings.txt`, or install the `embeddings` extra."
    return [
        Error("RECSITE_EMBEDDINGS is set, but its libraries are missing.", hint, id="recsite.E003")
    ]
