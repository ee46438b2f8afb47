"""A person's current ratings, read at the moment of asking."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.history import History
from recommender.reading import fetch, to_levels
from recommender.serving.snapshot import Snapshot

Said = tuple[int, float | None, float | None]  # an item's key, the value, and Unix time

_RATER = "SELECT id FROM ratings_rater WHERE external_id = %s"
_RATINGS = 'SELECT item_id, value, "timestamp" FROM ratings_rating WHERE rater_id = %s'
_DISMISSALS = "SELECT item_id FROM ratings_dismissal WHERE rater_id = %s"


@dataclass(frozen=True)
class Person:
    """Anyone to recommend to: a stored rater, a visitor or a basket."""

    ratings: Sequence[Said] = ()
    dismissed: Sequence[int] = ()

    @classmethod
    def load(cls, rater_id: int | None) -> "Person":
        if rater_id is None:
            return cls()
        return cls(fetch(_RATINGS, [rater_id]), [id_ for (id_,) in fetch(_DISMISSALS, [rater_id])])

    @classmethod
    def find(cls, external_id: str | None) -> "Person":
        """Someone unknown has said nothing."""
        rows = fetch(_RATER, [external_id]) if external_id else []
        return cls.load(rows[0][0] if rows else None)

    def supposing(self, ratings: Sequence[Said]) -> "Person":
        """With these too. A later one replaces an earlier, but a purchase erases no value."""
        said = {row[0]: row for row in self.ratings}
        for item_id, value, time in ratings:
            if value is not None or item_id not in said or said[item_id][1] is None:
                said[item_id] = (item_id, value, time)
        return Person(list(said.values()), self.dismissed)

    def to_history(self, snapshot: Snapshot) -> History:
        columns: Array = np.array(self.ratings, float).reshape(-1, 3).T
        items = snapshot.catalogue.index.locate(columns[0])
        return History(items, to_levels(columns[1], snapshot.scale), columns[2]).select(items >= 0)
