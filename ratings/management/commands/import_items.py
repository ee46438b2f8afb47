from ratings.importing.formats.delimited import Source
from ratings.importing.pipeline import import_items
from ratings.importing.report import Report
from ratings.management.base import ImportCommand
from ratings.models import Scale


class Command(ImportCommand):
    help = "Create or update items from a file with the columns item, title and categories."
    takes_scale = False

    def load(self, source: Source, scale: Scale | None, report: Report) -> None:
        import_items(source, report)
