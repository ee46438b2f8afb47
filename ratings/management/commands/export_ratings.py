from ratings.exporting.tables import RATING_COLUMNS, list_ratings
from ratings.management.base import ExportCommand


class Command(ExportCommand):
    help = "Write every rating as CSV that import_ratings reads back without loss."
    header = RATING_COLUMNS
    list_rows = staticmethod(list_ratings)
