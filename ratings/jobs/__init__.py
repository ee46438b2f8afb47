"""Background jobs. A job's database row holds its state; a Celery message only wakes a worker."""

import sys
from importlib import import_module


def alias_for_migrations() -> None:
    """The first migrations import this package as `jobs`, and a released one is never edited."""
    for module in ("jobs", "jobs.models"):
        sys.modules[module] = import_module(f"ratings.{module}")
