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

from placements.models import Placement, ServedList
from ratings.models import EventType, Item, Rater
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
    """Records of a person, an item or a placement that has been deleted meanwhile are dropped."""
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
    people = {one.person for one in served}
    known = _find_ids(Rater, (person for person in people if isinstance(person, int)))
    keys: dict[int | str | None, int | None] = {key: key for key in [None, *known]}
    new_users = sorted(person for person in people if isinstance(person, str))
    if new_users:
        create_missing(Rater, "external_id", new_users)
        keys |= Rater.objects.keys_of(new_users).items()
    placement_ids = set(Placement.objects.values_list("pk", flat=True))
    rows = [
        (*one[:2], keys[one.person], one.timestamp, json.dumps(one.item_ids), *one[5:])
        for one in served
        if one.person in keys and one.placement_id in placement_ids
    ]
    insert_rows(
        ServedList._meta.db_table, [field.column for field in ServedList._meta.fields], rows
    )


def _find_ids(model: type[Rater | Item], keys: Iterable[int]) -> dict[int, str]:
    return dict(model.objects.filter(pk__in=set(keys)).values_list("pk", "external_id"))
