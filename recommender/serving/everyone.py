"""Many raters' lists from one model, without reasons or stars."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from ratings.bulk import batched
from ratings.models import Dismissal, Rating
from recommender.engine.arrays import Array, Ragged
from recommender.engine.crowds import Crowd, Order
from recommender.engine.history import History
from recommender.engine.pool import map_in_processes
from recommender.reading import read_columns, to_levels
from recommender.serving.lists import Query, find_eligible
from recommender.serving.people import Person
from recommender.serving.snapshot import Snapshot, current_snapshot

CROWD = 200  # raters read and ranked at a time


def recommend_briefly(
    rater_ids: Sequence[int], query: Query
) -> Iterator[list[tuple[int, float, str]]]:
    """Yield each list's item keys, scores and sources. The raters' keys must rise."""
    snapshot, nobody = current_snapshot(), Person()
    eligible = find_eligible(snapshot, nobody, nobody.to_history(snapshot), query)
    order = Order(snapshot.model, snapshot.catalogue.memberships, eligible, query.limit)
    crowds = (_read_crowd(snapshot, keys) for keys in batched(rater_ids, CROWD))
    for lengths, (items, scores, sources) in map_in_processes(order.fill, crowds):
        keys = snapshot.catalogue.index.item_ids[items].tolist()
        results = zip(keys, scores.tolist(), sources, strict=True)
        yield from (list(islice(results, length)) for length in lengths)


def _read_crowd(snapshot: Snapshot, rater_ids: list[int]) -> Crowd:
    def read(model: type[Rating | Dismissal], **dtypes: type) -> list[Array]:
        rows = model.objects.filter(rater__id__range=(rater_ids[0], rater_ids[-1]))
        rows = rows.order_by("rater_id", "item_id")  # as in one person's history
        raters, item_ids, *rest = read_columns(rows, rater_id=np.int64, item_id=np.int64, **dtypes)
        items = snapshot.catalogue.index.locate(item_ids)
        known = (items >= 0) & np.isin(raters, rater_ids)  # either may be newer than this listing
        starts = raters[known].searchsorted([*rater_ids, rater_ids[-1] + 1])
        return [starts, *(column[known] for column in (items, *rest))]

    starts, items, values, times = read(Rating, value=float, timestamp=float)
    histories = History(items, to_levels(values, snapshot.scale), times)
    return Crowd(histories, starts, Ragged(*read(Dismissal)))
