"""Ways to set ratings aside for testing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.history import History, is_liked
from recommender.engine.data.matrix import RatingMatrix


@dataclass(frozen=True)
class Trial:
    """One user: what a method may see, and what was hidden from it."""

    user: int  # in the training matrix, or -1 if all their ratings were hidden
    seen: History
    hidden: History

    @cached_property
    def liked(self) -> Array:
        return self.hidden.items[is_liked(self.hidden.levels)]


def count_from_newest(matrix: RatingMatrix) -> Array:
    """Number each user's ratings from 1 for the newest. Ties, and the undated, fall at random."""
    changes = (np.diff(matrix.places, prepend=0) != 0) | (np.diff(matrix.users, prepend=0) != 0)
    order = np.argsort(changes.cumsum() + np.random.default_rng(0).random(len(matrix)))
    numbers = np.empty(len(matrix), int)
    numbers[order] = matrix.starts[1:][matrix.users] - np.arange(len(matrix))
    return numbers


def hold_out_newest(matrix: RatingMatrix) -> Array:
    """Mask the five newest ratings of each user who has ten or more."""
    return (count_from_newest(matrix) <= 5) & (np.diff(matrix.starts)[matrix.users] >= 10)


def split(matrix: RatingMatrix, held: Array, max_users: int) -> tuple[RatingMatrix, list[Trial]]:
    """Return the training matrix, and a trial for a sample of the users with held-out ratings."""
    remains = np.bincount(matrix.users[~held], minlength=matrix.user_count) > 0
    renumbered = np.where(remains, remains.cumsum() - 1, -1)
    users = np.random.default_rng(0).permutation(np.unique(matrix.users[held]))[:max_users]
    trials = []
    for user in np.sort(users):
        history, hidden = matrix.history(user), held[matrix.starts[user] : matrix.starts[user + 1]]
        trials.append(Trial(int(renumbered[user]), history.select(~hidden), history.select(hidden)))
    return matrix.select(~held), trials
