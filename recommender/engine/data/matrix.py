from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from recommender.engine.arrays import Array, to_mask
from recommender.engine.data.history import KIND_WEIGHTS, is_had, pick_most_telling, to_strengths
from recommender.engine.data.log import EventLog
from recommender.engine.data.privacy import MIN_PEOPLE

UNDATED = -1


@dataclass(frozen=True, eq=False)
class RatingMatrix(EventLog):
    """The sparse user-by-item matrix: a log with at most one row for a user and an item."""

    @classmethod
    def from_log(cls, log: EventLog) -> Self:
        """Of each user's rows for an item, keep the rating, or else the most telling event."""
        if log.kinds.any():
            log = log.select(to_mask(pick_most_telling(log.number_pairs(), log.kinds), len(log)))
        return cls(*(getattr(log, field.name) for field in fields(log)))

    @cached_property
    def had(self) -> Self:
        """Only the ratings and purchases."""
        return self.select(is_had(self.kinds))

    @cached_property
    def counts(self) -> Array:
        """How many people rated each item."""
        return np.bincount(self.items, minlength=self.item_count)

    @cached_property
    def has_enough_raters(self) -> Array:
        """For each item, whether enough people rated it for a model to say anything about it."""
        return self.counts >= MIN_PEOPLE

    @cached_property
    def has_dates(self) -> bool:
        """Whether any user has two ratings whose order is known."""
        return bool(self.places.max(initial=0) > 0)

    @cached_property
    def places(self) -> Array:
        """How many distinct times in its user's history are newer than each rating, or UNDATED."""
        steps = np.cumsum(np.diff(self.times, prepend=np.nan) != 0, dtype=np.int32)
        places = steps[self.starts[1:] - 1][self.users] - steps
        return np.where(np.isnan(self.times), np.int32(UNDATED), places)

    @cached_property
    def strengths(self) -> csr_array:
        """The (users, items) matrix that networks are learned from."""
        return self.to_sparse(to_strengths(self.levels) * KIND_WEIGHTS[self.kinds])

    @cached_property
    def by_item(self) -> csr_array:
        """The strengths with a row for each item."""
        return self.strengths.T.tocsr()

    def to_sparse(self, values: Array) -> csr_array:
        """Return a (users, items) matrix with these values, one for each rating."""
        shape = (self.user_count, self.item_count)
        return csr_array((values, self.items, self.starts.astype(np.int32)), shape=shape)

    def by_popularity(self, items: Array) -> Array:
        """Sort items from the most rated to the least."""
        return items[np.lexsort((items, -self.counts[items]))]
