from typing import Any

from django.core.management.base import CommandParser

from ratings.importing.formats.sources import Source
from ratings.importing.pipeline import import_ratings
from ratings.importing.report import Report
from ratings.management.base import ImportCommand, add_scale_argument, read_scale


class Command(ImportCommand):
    help = (
        "Store ratings, purchases or other events from a file with the columns user, item, and any "
        "of rating, timestamp, type, order, quantity, price."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_scale_argument(parser)

    def load(self, source: Source, options: dict[str, Any], report: Report) -> None:
        import_ratings(source, read_scale(options), report)
