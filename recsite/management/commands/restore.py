from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from ratings.management.base import NOT_MIGRATED, SiteCommand, has_pending_migrations
from recsite.operations.backups import describe, restore_backup


class Command(SiteCommand):
    help = "Load a backup into an empty site, on SQLite or PostgreSQL."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--force", action="store_true", help="replace the data that is there")

    def handle(self, file: Path, force: bool, **options: Any) -> str:
        if has_pending_migrations():
            raise CommandError(NOT_MIGRATED)
        counts = restore_backup(file, force)
        return f"Restored {describe(counts)}. The workers will train a model, or run `train`."
