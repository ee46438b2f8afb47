from ratings.importing.formats.delimited import Source
from ratings.importing.movielens import open_dataset
from ratings.importing.pipeline import import_dataset
from ratings.importing.report import Report
from ratings.management.base import ImportCommand
from ratings.models import Scale


class Command(ImportCommand):
    help = "Import a MovieLens download (100K, 1M or latest), as a zip or a folder."

    def load(self, source: Source, scale: Scale | None, report: Report) -> None:
        import_dataset(open_dataset(source, scale), report)
