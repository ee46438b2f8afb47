from typing import Any

from django.conf import settings
from django.core.checks import Error

from recsite import data_folder


def check_data_folder(**kwargs: Any) -> list[Error]:
    if not data_folder.is_needed() or (settings.DATA_DIR.is_dir() and data_folder.has_secret_key()):
        return []
    lack = "has no secret key" if settings.DATA_DIR.is_dir() else "is missing"
    hint = (
        "Run `migrate` to create it, or point RECSITE_DATA_DIR at yours. To do without one, set "
        "DATABASE_URL, REDIS_URL and RECSITE_SECRET_KEY."
    )
    return [Error(f"The data folder {settings.DATA_DIR} {lack}.", hint, id="recsite.E001")]
