from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from ratings.management.base import SiteCommand, replacing
from recsite.operations.backups import describe, write_backup


class Command(SiteCommand):
    help = "Write everything that users have stored to one file. The site may keep running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, file: Path, **options: Any) -> None:
        with replacing(file, mode=0o600) as draft:  # it holds password hashes
            counts = write_backup(draft)
        self.stderr.write(f"Backed up {describe(counts)}.", style_func=str)  # FILE may be stdout
