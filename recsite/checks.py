"""Misconfiguration stops start-up with a message that names the fix."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.checks import Error

from recommender.engine import ENGINES


def check_settings(**kwargs: Any) -> list[Error]:
    return list(_find_errors())


def _find_errors() -> Iterator[Error]:
    if not settings.DATA_DIR.is_dir():
        yield Error(
            f"The data folder {settings.DATA_DIR} is missing.",
            hint="Run `migrate` to create it, or point RECSITE_DATA_DIR at yours.",
            id="recsite.E001",
        )
    if settings.RECSITE_ENGINE not in ENGINES:
        yield Error(
            f"There is no engine named {settings.RECSITE_ENGINE!r}.",
            hint=f"Set RECSITE_ENGINE to {' or '.join(ENGINES)}.",
            id="recsite.E002",
        )
