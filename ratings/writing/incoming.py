"""The one way in which ratings and events are stored, whoever sends them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ratings.models import EventType
from ratings.writing.events import EventBatch, EventRow
from ratings.writing.merging import RatingBatch, RatingRow
from ratings.writing.staging import Batch, Stage

Row = RatingRow | EventRow


@contextmanager
def stage(rows: Iterable[Row]) -> Iterator[list[Batch]]:
    """Read all the rows, holding no lock, and yield them in batches to be merged in order.

    Returns come last, after what they may refer to.
    """
    ratings = Stage(RatingBatch, "ratings")
    events, returns = Stage(EventBatch, "events"), Stage(EventBatch, "returns")
    for arrival, row in enumerate(rows):
        if isinstance(row, EventRow):
            (returns if row.type == EventType.RETURN else events).add(row)
        elif row[2] is None:
            events.add(to_event(row))
        else:
            ratings.add((arrival, *row))
    yield [*ratings.list_batches(), *events.list_batches(), *returns.list_batches()]
    for used in (ratings, events, returns):
        used.close()


def to_event(row: Row) -> EventRow:
    """A rating with no value is a purchase."""
    return row if isinstance(row, EventRow) else EventRow(row[0], row[1], "purchase", row[3])
