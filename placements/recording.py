"""Keep served lists and clicks in memory, and store them a moment later from another thread.

So a request never waits for the database's writer, and never fails for a record. A process that is
killed loses what it has not stored.
"""

import atexit
import json
import logging
import threading
import time
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.conf import settings
from django.db import connection

from placements.models import LastErasure, Placement, ServedList
from ratings.models import EventType, FormerId, Item, Rater
from ratings.writing.bulk import create_missing, insert_rows
from ratings.writing.events import EventRow
from ratings.writing.opinions import store_ratings
from ratings.writing.transactions import changing

logger = logging.getLogger(__name__)

INTERVAL = 1  # seconds
MAX_WAITING = 100_000  # past these, the oldest are dropped
RECORDS_AT_A_TIME = 900


class Served(NamedTuple):
    id: str
    placement_id: int
    person: int | str | None  # a rater's key, or the id of a user who has no history yet
    timestamp: float
    item_ids: list[int]
    is_first_page: bool
    is_held_back: bool


class Click(NamedTuple):
    rater_id: int
    item_id: int
    list_id: str
    timestamp: float


class Recorder:
    def __init__(self) -> None:
        self._waiting: deque[Served | Click] = deque(maxlen=MAX_WAITING)
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._keep_flushing, daemon=True)
        self._start_once = threading.Lock()

    def add(self, record: Served | Click) -> None:
        self._waiting.append(record)
        if settings.RECORD_IN_BACKGROUND and self._start_once.acquire(blocking=False):
            self._thread.start()
            atexit.register(self._try_to_flush)

    def flush(self) -> None:
        """Store what is waiting. If that fails, it goes on waiting."""
        with self._lock:
            records = [self._waiting.popleft() for _ in range(len(self._waiting))]
            for start in range(0, len(records), RECORDS_AT_A_TIME):
                try:
                    store_records(records[start : start + RECORDS_AT_A_TIME])
                except Exception:
                    room = MAX_WAITING - len(self._waiting)
                    self._waiting.extendleft(reversed(records[start:][:room]))
                    raise

    def _keep_flushing(self) -> None:
        while True:
            time.sleep(INTERVAL)
            self._try_to_flush()

    def _try_to_flush(self) -> None:
        try:
            self.flush()
        except Exception as error:  # whatever it is, the thread must live on
            logger.warning("%d lists and clicks are not stored yet: %s", len(self._waiting), error)
            connection.close()


recorder = Recorder()


@changing(shared=True)
def store_records(records: Sequence[Served | Click]) -> None:
    """If its person has been deleted meanwhile, a list is stored as nobody's, and a click goes."""
    if served := [record for record in records if isinstance(record, Served)]:
        _store_lists(served)
    if clicks := [record for record in records if isinstance(record, Click)]:
        users = _find_ids(Rater, (click.rater_id for click in clicks))
        items = _find_ids(Item, (click.item_id for click in clicks))
        store_ratings(
            EventRow(users[rater_id], items[item_id], EventType.VIEW, moment, list=list_id)
            for rater_id, item_id, list_id, moment in clicks
            if rater_id in users and item_id in items
        )


def _store_lists(served: Sequence[Served]) -> None:
    keys = _find_raters(served)
    placement_ids = set(Placement.objects.values_list("pk", flat=True))
    rows = [
        (*one[:2], keys.get(one.person), one.timestamp, json.dumps(one.item_ids), *one[5:])
        for one in served
        if one.placement_id in placement_ids
    ]
    insert_rows(
        ServedList._meta.db_table, [field.attname for field in ServedList._meta.fields], rows
    )


def _find_raters(served: Sequence[Served]) -> dict[int | str | None, int]:
    """Return each person's key. New users are created, but those who were deleted stay so."""
    erased_at = LastErasure.load().timestamp
    times = {one.person: one.timestamp for one in served}
    names = {person: person for person in times if isinstance(person, str)}
    names |= FormerId.objects.filter(name__in=names).of_raters()
    wanted = {name for person, name in names.items() if times[person] > erased_at}
    create_missing(Rater, "external_id", sorted(wanted))
    by_name = Rater.objects.keys_of(names.values())
    known = _find_ids(Rater, (person for person in times if isinstance(person, int)))
    keys: dict[int | str | None, int] = {key: key for key in known}
    return keys | {person: by_name[name] for person, name in names.items() if name in by_name}


def _find_ids(model: type[Rater | Item], keys: Iterable[int]) -> dict[int, str]:
    return dict(model.objects.filter(pk__in=set(keys)).values_list("pk", "external_id"))
