from typing import Any

from django.core.management.base import CommandParser

from ratings.importing.imports import import_ratings
from ratings.management.base import (
    ReadingCommand,
    add_import_arguments,
    add_scale_argument,
    start_report,
)
from ratings.models import Scale


class Command(ReadingCommand):
    help = "Store ratings or purchases from a file with the columns user, item, rating, timestamp."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_scale_argument(parser)
        add_import_arguments(parser)

    def handle(self, scale: str | None, **options: Any) -> str:
        report = start_report(options)
        with self.reading(options) as source:
            import_ratings(source, Scale.parse(scale) if scale else None, report)
        return str(report)
