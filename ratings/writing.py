"""The one way in which opinions change, for pages, the API and importers alike."""

import time
from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from ratings.errors import InputError
from ratings.merging import Counts, RatingRow, stage
from ratings.models import Item, Rater, Rating, Revision, Scale

CLOCK_TOLERANCE = 300  # seconds by which a client's clock may run ahead of ours
EARLIEST_TIME = -2208988800  # the start of 1900


def check_time(timestamp: float) -> float:
    if timestamp > time.time() + CLOCK_TOLERANCE:
        raise InputError("the time is in the future")
    if not timestamp >= EARLIEST_TIME:
        raise InputError("the time is before 1900")
    return timestamp


def store_ratings(rows: Iterable[RatingRow]) -> Counts:
    """Store validated rows, all or none."""
    with stage(rows) as staged:
        return staged.merge()


def rate(*, rater: Rater, item: Item, value: float | None) -> None:
    if value is not None:
        Scale.load().validate(value)
    store_ratings([(rater.external_id, item.external_id, value, time.time())])


@transaction.atomic
def erase(rows: QuerySet[Rating] | QuerySet[Rater]) -> int:
    """Delete ratings, or raters with all that they said."""
    deleted, _ = rows.delete()
    if deleted:
        Revision.advance("ratings")
    return deleted


def is_scale_fixed() -> bool:
    """The scale's ends can move only until the first rating with a value is stored."""
    return Rating.objects.valued().exists()
