from django.core.management.base import CommandParser

from ratings.importing.formats.delimited import Source
from ratings.importing.pipeline import import_items
from ratings.importing.report import Report
from ratings.management.base import ImportCommand
from ratings.models import Scale


class Command(ImportCommand):
    help = "Create or update items from a file with the columns item, title and categories."
    takes_scale = False

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--attribute",
            action="append",
            default=[],
            metavar="HEADER",
            help="keep this column as an attribute of that name; may be repeated",
        )

    def load(self, source: Source, scale: Scale | None, report: Report) -> None:
        import_items(source, report)
