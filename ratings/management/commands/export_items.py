from ratings.exporting.tables import ITEM_COLUMNS, list_items
from ratings.management.base import ExportCommand


class Command(ExportCommand):
    help = "Write every item as CSV that import_items reads back without loss."
    header = ITEM_COLUMNS
    list_rows = staticmethod(list_items)
