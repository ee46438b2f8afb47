"""A person's current ratings, read at the moment of asking."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.history import History
from recommender.reading import fetch, to_levels
from recommender.serving.snapshot import Snapshot

_RATINGS = 'SELECT item_id, value, "timestamp" FROM ratings_rating WHERE rater_id = %s'
_DISMISSALS = "SELECT item_id FROM ratings_dismissal WHERE rater_id = %s"


@dataclass(frozen=True)
class Person:
    """Anyone to recommend to: a stored rater, a visitor or a basket."""

    ratings: Sequence[tuple[int, float | None, float | None]] = ()  # item's key, value, time
    dismissed: Sequence[int] = ()

    @classmethod
    def load(cls, rater_id: int | None) -> "Person":
        if rater_id is None:
            return cls()
        return cls(fetch(_RATINGS, [rater_id]), [id_ for (id_,) in fetch(_DISMISSALS, [rater_id])])

    def to_history(self, snapshot: Snapshot) -> History:
        columns: Array = np.array(self.ratings, float).reshape(-1, 3).T
        items = snapshot.catalogue.index.locate(columns[0])
        return History(items, to_levels(columns[1], snapshot.scale), columns[2]).select(items >= 0)
