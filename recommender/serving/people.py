"""A person's current ratings, read at the moment of asking."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from ratings.writing.merging import pick_winners
from recommender.engine.data.history import History
from recommender.queries import fetch, to_levels
from recommender.serving.snapshot import Snapshot

_OPINIONS = """
    SELECT rater_id, false, item_id, value, "timestamp" FROM ratings_rating WHERE rater_id {which}
    UNION ALL
    SELECT rater_id, true, item_id, NULL, NULL FROM ratings_dismissal WHERE rater_id {which}
"""
ItemRating = tuple[int, float | None, float | None]  # an item's key, the value, and Unix time


@dataclass(frozen=True)
class Person:
    """Anyone to recommend to: a stored rater, a visitor or a basket."""

    ratings: list[ItemRating] = field(default_factory=list)
    dismissed: list[int] = field(default_factory=list)

    @classmethod
    def load(cls, rater_id: int | None) -> "Person":
        return cls() if rater_id is None else cls.load_many([rater_id])[0]

    @classmethod
    def load_many(cls, rater_ids: Sequence[int]) -> list["Person"]:
        people = _read_people(f"IN ({', '.join(['%s'] * len(rater_ids))})", rater_ids)
        return [people[rater_id] for rater_id in rater_ids]

    @classmethod
    def find(cls, external_id: str | None) -> "Person":
        """Load a rater by the site's own id. An unknown one gives a person with no ratings."""
        which = "= (SELECT id FROM ratings_rater WHERE external_id = %s)"
        people = _read_people(which, [external_id]) if external_id else {}
        return next(iter(people.values()), cls())

    def with_ratings(self, ratings: Sequence[ItemRating]) -> "Person":
        """Return the person as they would be if these ratings were stored too."""
        named = {row[0] for row in ratings}
        rivals = [row for row in [*self.ratings, *ratings] if row[0] in named]
        if len(rivals) > len(named):
            winners = pick_winners(("", str(key), value, time) for key, value, time in rivals)
            rivals = [(int(key), value, time) for _, key, value, time in winners]
        others = [row for row in self.ratings if row[0] not in named]
        return Person(others + rivals, self.dismissed)

    def to_history(self, snapshot: Snapshot) -> History:
        """Convert to arrays, sorted by item so that the rows' order cannot change a score."""
        item_ids, values, times = np.fromiter(chain(*self.ratings), float).reshape(-1, 3).T
        items, dismissed = map(snapshot.catalogue.index.locate, (item_ids, self.dismissed))
        history = History(
            items, to_levels(values, snapshot.scale), times, dismissed[dismissed >= 0]
        )
        order = np.argsort(item_ids)
        return history.select(order[items[order] >= 0])  # an item may be newer than the snapshot


def _read_people(which: str, params: Sequence[object]) -> dict[int, Person]:
    people: dict[int, Person] = defaultdict(Person)
    rows = fetch(_OPINIONS.format(which=which), [*params, *params])
    for rater_id, is_dismissal, item_id, value, timestamp in rows:
        if is_dismissal:
            people[rater_id].dismissed.append(item_id)
        else:
            people[rater_id].ratings.append((item_id, value, timestamp))
    return people
