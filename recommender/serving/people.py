"""A person's current ratings, read at the moment of asking."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter

import numpy as np

from ratings.merging import pick_winners
from recommender.engine.history import History
from recommender.reading import fetch, to_levels
from recommender.serving.snapshot import Snapshot

Said = tuple[int, float | None, float | None]  # an item's key, the value, and Unix time

# One round trip: a dismissal is told from a rating by its negated key.
_OPINIONS = """
    SELECT item_id, value, "timestamp" FROM ratings_rating WHERE rater_id = {rater}
    UNION ALL SELECT -item_id, NULL, NULL FROM ratings_dismissal WHERE rater_id = {rater}
"""
_BY_KEY = _OPINIONS.format(rater="%s")
_BY_ID = _OPINIONS.format(rater="(SELECT id FROM ratings_rater WHERE external_id = %s)")


@dataclass(frozen=True)
class Person:
    """Anyone to recommend to: a stored rater, a visitor or a basket."""

    ratings: Sequence[Said] = ()
    dismissed: Sequence[int] = ()

    @classmethod
    def load(cls, rater_id: int | None) -> "Person":
        return cls() if rater_id is None else cls._read(_BY_KEY, rater_id)

    @classmethod
    def find(cls, external_id: str | None) -> "Person":
        """Someone unknown has said nothing."""
        return cls._read(_BY_ID, external_id) if external_id else cls()

    @classmethod
    def _read(cls, sql: str, rater: int | str) -> "Person":
        rows = fetch(sql, [rater, rater])
        return cls([row for row in rows if row[0] > 0], [-row[0] for row in rows if row[0] < 0])

    def supposing(self, ratings: Sequence[Said]) -> "Person":
        """As they would be if these ratings were stored too."""
        named = {row[0] for row in ratings}
        rivals = [row for row in [*self.ratings, *ratings] if row[0] in named]
        if len(rivals) > len(named):
            winners = pick_winners(("", str(key), value, time) for key, value, time in rivals)
            rivals = [(int(key), value, time) for _, key, value, time in winners]
        others = [row for row in self.ratings if row[0] not in named]
        return Person(others + rivals, self.dismissed)

    def to_history(self, snapshot: Snapshot) -> History:
        """In the order of the items' keys, because the order of a sum decides its last digit."""
        rows = sorted(self.ratings, key=itemgetter(0))
        columns = np.fromiter(chain.from_iterable(rows), float).reshape(-1, 3).T
        items = snapshot.catalogue.index.locate(columns[0])
        history = History(items, to_levels(columns[1], snapshot.scale), columns[2])
        return history if items.min(initial=0) == 0 else history.select(items >= 0)
