from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate


class PlacementsConfig(AppConfig):
    name = "placements"

    def ready(self) -> None:
        from placements import people  # noqa: F401 (it connects a receiver)

        post_migrate.connect(add_shelves, sender=self)


def add_shelves(apps: Any = None, **kwargs: Any) -> None:
    """Make sure that the site's own shelves have placements, also after a restore."""
    from placements.models import SHELVES, Placement

    if apps and "placement" not in apps.all_models["placements"]:  # migrated only in part
        return
    rows = [Placement(name=name, kind=kind) for name, kind in SHELVES.items()]
    Placement.objects.bulk_create(rows, ignore_conflicts=True)
