from ratings.importing.formats.delimited import Source
from ratings.importing.pipeline import import_ratings
from ratings.importing.report import Report
from ratings.management.base import ImportCommand
from ratings.models import Scale


class Command(ImportCommand):
    help = (
        "Store ratings, purchases or other events from a file with the columns user, item, and any "
        "of rating, timestamp, type, order, quantity, price."
    )

    def load(self, source: Source, scale: Scale | None, report: Report) -> None:
        import_ratings(source, scale, report)
