from typing import Any

from django.core.management.base import CommandError, CommandParser

from ratings.management.base import SiteCommand
from recsite.models import ApiKey


class Command(SiteCommand):
    help = "Make a key for the API and print it. It is shown only this once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="who or what will use it")
        parser.add_argument("--read-only", action="store_true")

    def handle(self, name: str, read_only: bool, **options: Any) -> str:
        if not 1 <= len(name.strip()) <= 100:
            raise CommandError("A key's name has 1 to 100 characters.")
        return ApiKey(name=name.strip(), read_only=read_only).issue()
