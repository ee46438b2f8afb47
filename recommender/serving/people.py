"""A person's current ratings and events, read at the moment of asking."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, islice
from operator import itemgetter

import numpy as np
from django.db.models import StringAgg, TextField, Value
from django.db.models.functions import Cast

from ratings.models import Rating
from ratings.models.events import UNDATED
from ratings.writing.merging import pick_winners
from recommender.engine.arrays import Array
from recommender.engine.data.history import Events, History, Kind, date_by_order
from recommender.engine.ranking.scores import ScoreCache
from recommender.queries import KINDS, fetch, to_levels
from recommender.serving.snapshot import Snapshot

MAX_RATINGS = 5000  # of any older ones, only the items are read
_OPINIONS = """
    SELECT rater_id, true, item_id, CAST(NULL AS float8), CAST(NULL AS float8)
    FROM ratings_dismissal WHERE rater_id {which}
    UNION ALL SELECT * FROM (
        SELECT rater_id, false, item_id, value, "timestamp" FROM ratings_rating
        WHERE rater_id {which} {limit}
    ) AS ratings
"""
# Of each type, only a person's newest events are read, so that no history slows a request.
MAX_EVENTS = {"purchase": 2000, "cart": 100, "save": 200, "view": 100}
_EVENTS = f"""
    SELECT * FROM (
        SELECT rater_id, {{kind:d}}, item_id, "timestamp", "order" FROM ratings_event
        WHERE rater_id {{which}} AND type = '{{type}}' AND NOT is_cancelled
        ORDER BY rater_id DESC, type DESC, coalesce("timestamp", {UNDATED}) DESC {{limit}}
    ) AS newest
"""
ItemRating = tuple[int, float | None, float | None]  # an item's key, the value, and Unix time
ItemEvent = tuple[int, int, float | None, str]  # an item's key, the Kind, Unix time, and the order


@dataclass(frozen=True)
class Person:
    """Anyone to recommend to: a stored rater, a visitor or a basket."""

    ratings: list[ItemRating] = field(default_factory=list)
    dismissed: list[int] = field(default_factory=list)
    events: list[ItemEvent] = field(default_factory=list)
    rater_id: int | None = None  # if they have any history
    older_ids: Array = field(default_factory=lambda: np.empty(0, int), compare=False)  # rated items
    scores: ScoreCache = field(default_factory=ScoreCache, init=False, compare=False, repr=False)

    @classmethod
    def load(cls, rater_id: int | None) -> Person:
        return cls() if rater_id is None else cls.load_many([rater_id])[0]

    @classmethod
    def load_many(cls, rater_ids: Sequence[int]) -> list[Person]:
        which = f"IN ({', '.join(['%s'] * len(rater_ids))})" if len(rater_ids) > 1 else "= %s"
        people = _read_people(which, rater_ids)
        return [replace(people[rater_id], rater_id=rater_id) for rater_id in rater_ids]

    @classmethod
    def find(cls, external_id: str | None) -> Person:
        """Load a rater by the site's own id. An unknown one gives a person with no ratings."""
        which = "= (SELECT id FROM ratings_rater WHERE external_id = %s)"
        people = _read_people(which, [external_id]) if external_id else {}
        return next((replace(person, rater_id=key) for key, person in people.items()), cls())

    @property
    def saved_ids(self) -> list[int]:
        """The keys of the items that they have saved most lately."""
        return [item_id for item_id, kind, *_ in self.events if kind == Kind.SAVE]

    def with_ratings(self, ratings: Sequence[ItemRating]) -> Person:
        """Return the person as they would be if these ratings were stored too."""
        named = {row[0] for row in ratings}
        rivals = [row for row in [*self.ratings, *ratings] if row[0] in named]
        if len(rivals) > len(named):
            winners = pick_winners(("", str(key), value, time) for key, value, time in rivals)
            rivals = [(int(key), value, time) for _, key, value, time in winners]
        others = [row for row in self.ratings if row[0] not in named]
        return replace(self, ratings=others + rivals)

    def to_history(self, snapshot: Snapshot) -> History:
        """Convert to arrays, sorted by item so that the rows' order cannot change a score."""
        item_ids, values, times = np.fromiter(chain(*self.ratings), float).reshape(-1, 3).T
        items, dismissed = map(snapshot.catalogue.index.locate, (item_ids, self.dismissed))
        levels, events = to_levels(values, snapshot.scale), self._to_events(snapshot)
        older = snapshot.catalogue.index.locate(self.older_ids)
        history = History(
            items, levels, times, dismissed[dismissed >= 0], events, older[older >= 0]
        )
        order = np.argsort(item_ids)
        return history.select(order[items[order] >= 0])  # an item may be newer than the snapshot

    def _to_events(self, snapshot: Snapshot) -> Events:
        if not self.events:
            return Events()
        item_ids, given_kinds, given_times, order_ids = zip(*self.events, strict=True)
        items, kinds = snapshot.catalogue.index.locate(item_ids), np.array(given_kinds, np.int8)
        orders = np.array([*map(hash, order_ids)]) * (kinds == Kind.PURCHASE)  # "" has the hash 0
        times = date_by_order(orders, np.array(given_times, float))
        order = np.lexsort((kinds, items, np.nan_to_num(times, nan=UNDATED)))
        return Events(items, times, kinds).select(order[items[order] >= 0])


def _read_people(which: str, params: Sequence[object]) -> dict[int, Person]:
    people: dict[int, Person] = defaultdict(Person)
    limit = f"LIMIT {MAX_RATINGS + 1}" * (len(params) == 1)
    rows = fetch(_OPINIONS.format(which=which, limit=limit), [*params, *params])
    for (rater_id, is_dismissal), own in groupby(rows, key=itemgetter(0, 1)):
        if is_dismissal:
            people[rater_id].dismissed.extend(map(itemgetter(2), own))
        else:
            people[rater_id].ratings.extend(map(itemgetter(2, 3, 4), own))
    queries = [
        _EVENTS.format(
            kind=KINDS[type_], type=type_, which=which, limit=f"LIMIT {most}" * (len(params) == 1)
        )
        for type_, most in MAX_EVENTS.items()
    ]
    events = fetch(" UNION ALL ".join(queries), [*params] * len(queries))
    for (rater_id, kind), newest in groupby(events, key=itemgetter(0, 1)):
        kept = islice(newest, MAX_EVENTS[Kind(kind).name.lower()])
        people[rater_id].events.extend((row[2], kind, *row[3:]) for row in kept)
    for rater_id, person in people.items():
        if len(person.ratings) > MAX_RATINGS:
            people[rater_id] = _read_long_history(rater_id, person)
    return people


def _read_long_history(rater_id: int, person: Person) -> Person:
    """Ratings of the events' items are read too, since a dislike overrules a purchase."""
    ratings = Rating.objects.filter(rater=rater_id)
    rows = ratings.newest_first().values_list("item", "value", "timestamp")
    newest = {*rows[:MAX_RATINGS], *rows.filter(item__in={row[0] for row in person.events})}
    # One text is read several times as fast as so many rows.
    text = ratings.aggregate(keys=StringAgg(Cast("item", TextField()), Value(" ")))["keys"]
    item_ids = np.fromstring(text or "", int, sep=" ")
    older_ids = item_ids[~np.isin(item_ids, [row[0] for row in newest])]
    return replace(person, ratings=list(newest), older_ids=older_ids)
