from typing import Any

from django.core.management.base import CommandParser

from ratings.importing.imports import import_items
from ratings.management.base import ReadingCommand, add_import_arguments, start_report


class Command(ReadingCommand):
    help = "Create or update items from a file with the columns item, title and categories."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_import_arguments(parser)

    def handle(self, **options: Any) -> str:
        report = start_report(options)
        with self.reading(options) as source:
            import_items(source, report)
        return str(report)
