from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from recommender.engine.arrays import Array
from recommender.engine.data.history import History, to_strengths
from recommender.engine.data.privacy import MIN_PEOPLE

UNDATED = -1


@dataclass(frozen=True, eq=False)
class RatingMatrix:
    """The sparse user-by-item matrix. User u's ratings are rows starts[u]:starts[u + 1].

    Within a user they run from the oldest to the newest, with the undated first.
    """

    starts: Array
    items: Array
    levels: Array  # as in History
    times: Array
    item_count: int

    @classmethod
    def build(cls, users: Array, items: Array, levels: Array, times: Array, count: int) -> Self:
        """From a row for each rating. Users may be any integers, and are renumbered from 0."""
        order = np.lexsort((items, np.nan_to_num(times, nan=-np.inf), users))
        sizes = np.unique(users, return_counts=True)[1]
        return cls(
            starts=np.concatenate([[0], sizes.cumsum()]).astype(np.int64),
            items=items[order].astype(np.int32),
            levels=levels[order].astype(np.float32),
            times=times[order].astype(np.float64),
            item_count=count,
        )

    def __len__(self) -> int:
        return len(self.items)

    @property
    def user_count(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def users(self) -> Array:
        return np.repeat(np.arange(self.user_count, dtype=np.int32), np.diff(self.starts))

    @cached_property
    def counts(self) -> Array:
        """How many people rated each item."""
        return np.bincount(self.items, minlength=self.item_count)

    @cached_property
    def has_enough_raters(self) -> Array:
        """For each item, whether enough people rated it for a model to say anything about it."""
        return self.counts >= MIN_PEOPLE

    @cached_property
    def has_values(self) -> bool:
        """False on a site that has only purchases."""
        return not np.isnan(self.levels).all()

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
    def strengths(self) -> "csr_array":
        """The (users, items) matrix that networks are learned from."""
        return self.to_sparse(to_strengths(self.levels))

    @cached_property
    def by_item(self) -> "csr_array":
        """The strengths with a row for each item."""
        return self.strengths.T.tocsr()

    def to_sparse(self, values: Array) -> "csr_array":
        """Return a (users, items) matrix with these values, one for each rating."""
        shape = (self.user_count, self.item_count)
        return csr_array((values, self.items, self.starts.astype(np.int32)), shape=shape)

    def history(self, user: int) -> History:
        rows = slice(self.starts[user], self.starts[user + 1])
        return History(self.items[rows], self.levels[rows], self.times[rows])

    def select(self, kept: Array) -> "RatingMatrix":
        """Keep the ratings under a mask. Users keep their order; those left with none drop out."""
        starts = np.unique(np.concatenate([[0], kept.cumsum()])[self.starts])
        return RatingMatrix(
            starts, self.items[kept], self.levels[kept], self.times[kept], self.item_count
        )

    def by_popularity(self, items: Array) -> Array:
        """Sort items from the most rated to the least."""
        return items[np.lexsort((items, -self.counts[items]))]
