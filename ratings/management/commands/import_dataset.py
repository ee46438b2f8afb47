from typing import Any

from django.core.management.base import CommandParser

from ratings.importing.formats.sources import Source
from ratings.importing.movielens import open_dataset
from ratings.importing.pipeline import import_dataset
from ratings.importing.report import Report
from ratings.management.base import ImportCommand, add_scale_argument, read_scale


class Command(ImportCommand):
    help = "Import a MovieLens download (100K, 1M, 10M or latest), as a zip or a folder."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_scale_argument(parser)

    def load(self, source: Source, options: dict[str, Any], report: Report) -> None:
        import_dataset(open_dataset(source, read_scale(options)), report)
