from typing import Any

from django.core.management.base import CommandParser

from ratings.importing.formats.sources import Source
from ratings.importing.pipeline import Refresh, import_items
from ratings.importing.report import Report
from ratings.management.base import ImportCommand


class Command(ImportCommand):
    help = "Create or update items from a file with the columns item, title and categories."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--attribute",
            action="append",
            default=[],
            metavar="HEADER",
            help="keep this column as an attribute of that name; may be repeated",
        )
        parser.add_argument(
            "--url",
            default="",
            metavar="TEMPLATE",
            help="make addresses from columns, as in https://shop.example/products/{Handle}",
        )
        parser.add_argument(
            "--list-separator", choices=list(",;|"), help="what parts the categories in a cell"
        )
        parser.add_argument(
            "--hide-missing",
            action="store_true",
            help="hide the items that the file lacks, and show those that it has",
        )
        parser.add_argument(
            "--hide-most", action="store_true", help="do that even if it hides most items"
        )
        parser.add_argument(
            "--replace-categories",
            action="store_true",
            help="undo staff's changes to the categories of the file's items",
        )

    def load(self, source: Source, options: dict[str, Any], report: Report) -> None:
        refresh = Refresh(
            options["hide_missing"], options["hide_most"], options["replace_categories"]
        )
        import_items(source, report, refresh)
