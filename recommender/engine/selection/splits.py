"""Ways to set rows aside for testing. Each gives a log to train on, and trials."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recommender.engine.arrays import Array, to_mask
from recommender.engine.data.history import History, is_had, is_liked
from recommender.engine.data.log import EventLog

NEXT_ITEMS = 5


@dataclass(frozen=True)
class Trial:
    """One user: what a method may see, and what was hidden from it."""

    person: int  # the user's number in the whole log
    user: int  # and among those with ratings or purchases to train on, or -1
    seen: History
    hidden: History

    @cached_property
    def liked(self) -> Array:
        return self.hidden.items[is_liked(self.hidden.levels)]


def count_from_newest(log: EventLog) -> Array:
    """Number each user's rows from 1 for the newest. Ties, and the undated, fall at random."""
    times = np.nan_to_num(log.times, nan=-1e30)
    changes = (np.diff(times, prepend=0) != 0) | (np.diff(log.users, prepend=0) != 0)
    order = np.argsort(changes.cumsum() + np.random.default_rng(0).random(len(log)))
    numbers = np.empty(len(log), int)
    numbers[order] = log.count_later() + 1
    return numbers


def hold_out_newest(log: EventLog) -> Array:
    """Mask the five newest rows of each user who has ten or more."""
    return (count_from_newest(log) <= 5) & (np.diff(log.starts)[log.users] >= 10)


def split(log: EventLog, held: Array, max_users: int) -> tuple[EventLog, list[Trial]]:
    """Return the training log, and a trial for a sample of the users with held-out rows."""
    renumbered = _renumber(log, held)
    users = np.random.default_rng(0).permutation(np.unique(log.users[held]))[:max_users]
    trials = []
    for user in np.sort(users):
        rows = np.arange(log.starts[user], log.starts[user + 1])
        seen, hidden = (log.read_history(rows[held[rows] == side]) for side in (False, True))
        trials.append(Trial(int(user), int(renumbered[user]), seen, hidden))
    return log.select(~held), trials


def hold_out_items(log: EventLog, fold: int, max_users: int) -> tuple[Array, EventLog, list[Trial]]:
    """Hide all rows of one of ten random folds of the rated items. Return those items too."""
    rated = np.random.default_rng(0).permutation(np.unique(log.items))
    items = np.sort(rated[fold::10])
    rest, trials = split(log, to_mask(items, log.item_count)[log.items], max_users)
    return items, rest, [trial for trial in trials if trial.user >= 0]


def _renumber(log: EventLog, held: Array) -> Array:
    """Return each user's number among those left with ratings or purchases, or -1."""
    remains = to_mask(log.users[~held & is_had(log.kinds)], log.user_count)
    return np.where(remains, remains.cumsum() - 1, -1)


class CalendarCut:
    """All that happened before one moment is known, and nothing after it.

    The lines of an order have one time, so no order is cut in two. Undated rows count as old.
    """

    def __init__(self, log: EventLog, moment: float) -> None:
        self.log, self.moment, self._is_later = log, moment, log.times >= moment
        self.past = log.select(~self._is_later)
        self._users = _renumber(log, self._is_later)

    @classmethod
    def find(cls, log: EventLog, share: float = 0.1) -> CalendarCut | None:
        """Cut off a share of the ratings and purchases, and at most half of those with dates."""
        times = log.times[is_had(log.kinds)]
        dated = np.sort(times[~np.isnan(times)])
        later = dated[max(len(dated) - int(np.ceil(share * len(times))), len(dated) // 2) :]
        if len(dated) == len(times):  # something must be left to learn from
            later = later[later > dated[:1].sum()]
        return cls(log, later[0]) if len(later) else None

    def list_trials(self, count: int, repeats: bool = False) -> list[Trial]:
        """From the moment itself: one trial for each of a sample of the people known by then."""
        later = np.flatnonzero(self._is_later)
        firsts = later[np.diff(self.log.users[later], prepend=-1) != 0]
        return self._try_from(firsts[self._users[self.log.users[firsts]] >= 0], count, repeats)

    def list_later_trials(self, count: int, repeats: bool = False) -> list[Trial]:
        """From later points in people's histories, most of which lie within a visit.

        A person's own rows up to that point are seen, as they are on a live site.
        """
        log = self.log
        follows = self._is_later[:-1] & (np.diff(log.users) == 0) & (np.diff(log.times) > 0)
        rows = np.flatnonzero(follows) + 1
        # Of someone with n such points, about √n are tried, so that a few do not decide it all.
        chances = np.bincount(log.users[rows])[log.users[rows]] ** -0.5
        return self._try_from(
            rows[np.random.default_rng(0).random(len(rows)) < chances], count, repeats
        )

    def _try_from(self, rows: Array, count: int, repeats: bool) -> list[Trial]:
        """Hide the user's next order from each row on, or else their next five new items."""
        log, trials = self.log, []
        for row in np.sort(np.random.default_rng(0).permutation(rows)[:count]):
            user = log.users[row]
            seen = log.read_history(slice(log.starts[user], row))
            later = np.arange(row, log.starts[user + 1])
            later = later[is_had(log.kinds[later])]
            if not repeats:
                later = later[np.sort(np.unique(log.items[later], return_index=True)[1])]
                later = later[~np.isin(log.items[later], seen.items)]
            if len(later):
                last_time = log.times[later[: 1 if repeats else NEXT_ITEMS][-1]]
                hidden = log.read_history(later[log.times[later] <= last_time])
                trials.append(Trial(int(user), int(self._users[user]), seen, hidden))
        return trials
