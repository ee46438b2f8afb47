from ratings.importing.formats.delimited import Source
from ratings.importing.pipeline import import_ratings
from ratings.importing.report import Report
from ratings.management.base import ImportCommand
from ratings.models import Scale


class Command(ImportCommand):
    help = "Store ratings or purchases from a file with the columns user, item, rating, timestamp."

    def load(self, source: Source, scale: Scale | None, report: Report) -> None:
        import_ratings(source, scale, report)
