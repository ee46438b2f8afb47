from ratings.exporting.tables import EVENT_COLUMNS, list_events
from ratings.management.base import ExportCommand


class Command(ExportCommand):
    help = "Write every event as CSV that import_ratings reads back without loss."
    header = EVENT_COLUMNS
    list_rows = staticmethod(list_events)
