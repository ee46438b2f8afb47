"""A person's history as observations for the networks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.history import (
    DISLIKED,
    KIND_WEIGHTS,
    LIKED,
    History,
    Kind,
    is_had,
    is_liked,
    pick_most_telling,
)

# A dislike counts from -1 to 0, a lukewarm rating about 0.4, and a like from 0.85 to 1.
LEVELS = np.array([0, DISLIKED - 1e-6, DISLIKED, LIKED - 1e-6, LIKED, 1])
VALUES = np.array([-1, -0.2, 0.35, 0.5, 0.85, 1])
MAX_ITEMS = 2000  # the newest, which bounds the work for a very long history
RECENT = 4.0  # how much newer evidence it takes for an observation to decay to 1/e
LUKEWARM_AGE = 2.0  # added to its age, so that being a moment newer does not put it above a like
MIN_LENGTH = 0.7  # so that scaling does not make a lone view as strong as a like
NEGLIGIBLE = 1e-3

Observations = tuple[Array, Array]  # items, and the evidence x on each


@dataclass(frozen=True, eq=False)
class Evidence:
    items: Array  # each at most once
    values: Array  # negative for a dislike
    ages: Array  # the sum of the positive values that are newer; infinite if undated
    kinds: Array
    is_keen: Array  # a like, a purchase or a sign of interest, so fit to be a reason

    @cached_property
    def opinions(self) -> Array:
        """The values, with 0 for a lukewarm rating."""
        return np.where(self.is_keen, self.values, np.minimum(self.values, 0))

    @cached_property
    def weights(self) -> Array:
        """(3, items): the weights of the recent, of all, and of the dislikes.

        The first two rows have length 1, so that long and short histories score alike.
        """
        positive = np.maximum(self.values, 0)
        recent = positive * np.exp((self.ages + LUKEWARM_AGE * ~self.is_keen) / -RECENT)
        rows = np.array([recent, positive, positive - self.values], np.float32)
        squares = np.vecdot(rows, rows)
        squares[2] += squares[1]  # a dislike is a share of the whole history
        return rows / np.maximum(np.sqrt(squares), MIN_LENGTH)[:, None]

    @cached_property
    def observations(self) -> list[Observations]:
        """For each row of `weights`, the items that count in it."""
        counts = self.weights > NEGLIGIBLE
        return [(self.items[kept], x[kept]) for x, kept in zip(self.weights, counts, strict=True)]


def to_evidence(levels: Array) -> Array:
    return np.interp(np.fmin(levels, 1), LEVELS, VALUES)


def gather_evidence(history: History) -> Evidence:
    """Return one observation for each item that the person has had or shown interest in."""
    items, levels, times = history.items, history.levels, history.times
    kinds = np.where(np.isnan(levels), Kind.PURCHASE, Kind.RATING)
    values, is_keen = to_evidence(levels), is_liked(levels)
    if len((events := history.events).items):
        bought = np.sort(events.items[events.kinds == Kind.PURCHASE])
        counts = bought.searchsorted(items, "right") - bought.searchsorted(items)
        values *= np.where(is_keen, np.sqrt(counts.clip(1)), 1)
        others = events.select(~is_had(events.kinds))
        if len(others.items):
            others = others.select(pick_most_telling(others.items, others.kinds))
            others = others.select(~np.isin(others.items, np.append(items, history.dismissed)))
            items, times, kinds = map(np.append, (items, times, kinds), others, strict=True)
            values = np.append(values, KIND_WEIGHTS[others.kinds])
            is_keen = np.append(is_keen, np.ones(len(others.items), bool))
    order = np.argsort(-times, kind="stable")[:MAX_ITEMS]  # the newest first, and NaN last
    times, values = times[order], values[order]
    totals = np.append(0, values.clip(0, 1).cumsum())
    ages = np.where(np.isnan(times), np.inf, totals[(-times).searchsorted(-times)])
    return Evidence(items[order], values, ages, kinds[order], is_keen[order])
