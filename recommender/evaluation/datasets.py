"""The ratings to evaluate on: the site's own, or files that are read without being stored."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from ratings.importing.formats.sources import Source
from ratings.importing.movielens import open_dataset
from ratings.importing.planning.layouts import Kind
from ratings.importing.planning.plans import make_plan
from ratings.importing.report import Report
from ratings.importing.rows import items as item_rows
from ratings.importing.rows.ratings import RatingFile
from ratings.models import EventType, Scale
from ratings.writing.catalogue import ItemRecord
from ratings.writing.events import EventRow, add_up_events
from ratings.writing.incoming import to_event
from ratings.writing.merging import pick_winners
from ratings.writing.purchases import Act, find_cancelled
from recommender.content.descriptions import describe_catalogue, describe_items
from recommender.engine.arrays import Array
from recommender.engine.content.learning import Descriptions
from recommender.engine.data.log import EventLog
from recommender.engine.data.matrix import RatingMatrix
from recommender.queries import KINDS
from recommender.training.inputs import build_log, read_categories, read_items, read_log

FOLDS = 5


@dataclass(frozen=True)
class Data:
    log: EventLog
    categories: list[Array]
    scale: Scale
    descriptions: Descriptions = field(default_factory=Descriptions)
    lines: Array | None = None  # each row's place in a file whose folds are consecutive

    @cached_property
    def matrix(self) -> RatingMatrix:
        return RatingMatrix.from_log(self.log).had

    @property
    def folds(self) -> Array:
        """For each rating in the matrix, the fold that tests it."""
        if self.lines is None:
            return np.random.default_rng(0).permutation(len(self.matrix)) % FOLDS
        return self.lines * FOLDS // len(self.lines)


def read_site() -> Data:
    index = read_items()
    descriptions = describe_catalogue(index)
    return Data(read_log(index), list(read_categories(index).values()), Scale.load(), descriptions)


def read_movielens(download: Source, scale: Scale | None) -> Data:
    dataset = open_dataset(download, scale)
    items = item_rows.read_items(dataset.items, Report(), dataset.parse_item).records
    # GroupLens's own folds for MovieLens 100K are consecutive fifths of its u.data.
    in_order = dataset.ratings.source.name == "u.data"
    return _read(RatingFile(dataset.ratings, dataset.scale), items, in_order)


def read_files(ratings: Source, items: Path | None, scale: Scale | None) -> Data:
    records: Iterable[ItemRecord] = ()
    if items:
        records = item_rows.read_items(make_plan(Source(items), Kind.ITEMS), Report()).records
    return _read(RatingFile(make_plan(ratings, Kind.RATINGS), scale), records, folds_in_order=False)


def _read(ratings: RatingFile, items: Iterable[ItemRecord], folds_in_order: bool) -> Data:
    scale = ratings.declared or Scale()
    positions: dict[str, int] = defaultdict(lambda: len(positions))
    members, records = defaultdict(set), {}
    for record in items:
        position = positions[record["external_id"]]
        records[position] = record
        for name in record.get("categories", ()):
            members[name].add(position)
    rows = list(ratings.read(scale, scale, Report()))
    for id_, title in ratings.titles.items():
        records.setdefault(positions[id_], {"external_id": id_}).setdefault("title", title)
    valued = pick_winners(r for r in rows if not isinstance(r, EventRow) and r[2] is not None)
    events = _list_standing(to_event(r) for r in rows if isinstance(r, EventRow) or r[2] is None)
    users = {id_: number for number, id_ in enumerate(sorted({"", *(row[0] for row in rows)}))}
    rated = [(users[user], positions[item], value, time) for user, item, value, time in valued]
    done = [
        (users[e.user], positions[e.item], e.timestamp, KINDS[e.type], hash(e.order))
        for e in events
    ]
    columns = _to_columns(rated, int, int, float, float)
    log = build_log(columns, _to_columns(done, int, int, float, int, int), scale, len(positions))
    lines = None
    if folds_in_order and not events:
        lines = np.empty(len(log), int)
        lines[np.lexsort((log.items, log.users))] = np.lexsort((columns[1], columns[0]))
    categories = [np.array(sorted(members[name])) for name in sorted(members)]
    return Data(log, categories, scale, describe_items(records.items(), len(positions)), lines)


def _list_standing(rows: Iterable[EventRow]) -> list[EventRow]:
    """Return the events that `Event.objects.standing` would give if these were stored."""
    by_pair, standing, rows = defaultdict(list), [], list(rows)
    buyers = {(e.item, e.order): e.user for e in rows if e.type == EventType.PURCHASE and e.order}
    for n, event in enumerate(rows):
        if event.type == EventType.RETURN and not event.user:
            rows[n] = event._replace(user=buyers.get((event.item, event.order), ""))
    for event in add_up_events(rows):
        by_pair[event.user, event.item].append(event)
    for (user, _), events in by_pair.items():
        cancelled = find_cancelled([Act(*event[2:6]) for event in events], by_guests=not user)
        standing += [e for n, e in enumerate(events) if e.type in KINDS and n not in cancelled]
    return standing


def _to_columns(rows: Sequence[tuple[object, ...]], *dtypes: type) -> list[Array]:
    return [np.array([row[n] for row in rows], dtype) for n, dtype in enumerate(dtypes)]
