"""Everyone's ratings and events, as arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.history import History, Kind


@dataclass(frozen=True, eq=False)
class EventLog:
    """User u's rows are starts[u]:starts[u + 1], the undated first and then from the oldest.

    The lines of one order have one time, and a guest's order is a user of its own.
    """

    starts: Array
    items: Array
    levels: Array  # as in History; NaN unless the kind is RATING
    times: Array
    kinds: Array
    orders: Array  # a number for each order, or 0 for none
    item_count: int

    @classmethod
    def build(
        cls,
        users: Array,
        items: Array,
        levels: Array,
        times: Array,
        count: int,
        kinds: Array | None = None,
        orders: Array | None = None,
    ) -> Self:
        """Users may be any integers, and are renumbered from 0. `count` is the number of items.

        Without `kinds`, a row is a rating if it has a level, and otherwise a purchase.
        """
        if kinds is None:
            kinds = np.where(np.isnan(levels), Kind.PURCHASE, Kind.RATING)
        order = np.lexsort((items, np.nan_to_num(times, nan=-np.inf), users))
        sizes = np.unique(users, return_counts=True)[1]
        return cls(
            starts=np.concatenate([[0], sizes.cumsum()]).astype(np.int64),
            items=items[order].astype(np.int32),
            levels=levels[order].astype(np.float32),
            times=times[order].astype(np.float64),
            kinds=kinds[order].astype(np.int8),
            orders=np.zeros(len(order), np.int32)
            if orders is None
            else orders[order].astype(np.int32),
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
    def has_values(self) -> bool:
        """False on a site that has only purchases."""
        return not np.isnan(self.levels).all()

    def number_pairs(self) -> Array:
        """Return a number for each row that it shares with the others of its user and item."""
        return self.users.astype(np.int64) * self.item_count + self.items

    def count_newer(self) -> Array:
        """Return how many of the site's rows are newer than each, or infinity if it is undated.

        This is the site's clock, by which history that was imported years later has not aged.
        Rows of the same time count as half newer.
        """
        order = np.argsort(self.times)[: np.count_nonzero(~np.isnan(self.times))]  # NaN comes last
        sizes = np.unique(self.times[order], return_counts=True)[1]
        newer = np.full(len(self), np.inf, np.float32)
        newer[order] = (len(order) - sizes.cumsum() + sizes / 2).astype(np.float32).repeat(sizes)
        return newer

    def count_later(self) -> Array:
        """Return how many of the same user's rows follow each."""
        return self.starts[1:].repeat(np.diff(self.starts)) - np.arange(1, len(self) + 1)

    def history(self, user: int) -> History:
        return self.read_history(slice(self.starts[user], self.starts[user + 1]))

    def read_history(self, rows: Array | slice) -> History:
        """Return the history that some of one user's rows make."""
        columns = (self.items, self.levels, self.times, self.kinds)
        return History.from_rows(*(column[rows] for column in columns))

    def select(self, kept: Array) -> Self:
        """Keep the rows under a mask. Users keep their order; those left with none drop out."""
        if kept.all():
            return self
        return replace(
            self,
            starts=np.unique(np.concatenate([[0], kept.cumsum()])[self.starts]),
            items=self.items[kept],
            levels=self.levels[kept],
            times=self.times[kept],
            kinds=self.kinds[kept],
            orders=self.orders[kept],
        )

    def drop_dates(self) -> Self:
        return replace(self, times=np.full(len(self), np.nan))
