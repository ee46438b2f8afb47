"""Compare two groups' means, in a way that allows looking again and again.

The interval is a confidence sequence with a normal mixture boundary (Robbins, 1970): with 95%
probability it holds the true difference at every sample size at once. Its half-width is

    standard error · √((1 + 1/r) · log((1 + r) / α²)),   r = people / TIGHTEST_AT

which is at least three standard errors, where a single look would need two.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

ALPHA = 0.05
TIGHTEST_AT = 500  # the interval is narrowest, for its standard error, at about eight times this
# With fewer, means are too far from normal for the interval to hold.
MIN_PEOPLE = 100  # in each group
MIN_ACTIVE = 10  # of them, whose outcome is not 0


class Sample(NamedTuple):
    people: int = 0
    active: int = 0
    mean: float = 0
    variance: float = 0

    @classmethod
    def describe(cls, outcomes: Sequence[float] | np.ndarray) -> Self:
        if not len(outcomes):
            return cls()
        active = int(np.count_nonzero(outcomes))
        return cls(len(outcomes), active, float(np.mean(outcomes)), float(np.var(outcomes)))


class Difference(NamedTuple):
    estimate: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0


def compare(one: Sample, other: Sample) -> Difference | None:
    """Return the first mean less the second, or None if it is too early to give an interval."""
    people, active = one.people + other.people, one.active + other.active
    fewest = min(one.people, other.people)
    # The smaller group's share of all who acted is counted, or a group where none does would wait.
    if fewest < MIN_PEOPLE or active * fewest / people < MIN_ACTIVE:
        return None
    # A small group that lacks the rare large orders understates its variance, hence the pooled one.
    pooled = (one.people * one.variance + other.people * other.variance) / people
    separate = one.variance / one.people + other.variance / other.people
    variance = max(separate, pooled * (1 / one.people + 1 / other.people))
    r = people / TIGHTEST_AT
    margin = math.sqrt(variance * (1 + 1 / r) * math.log((1 + r) / ALPHA**2))
    estimate = one.mean - other.mean
    return Difference(estimate, estimate - margin, estimate + margin)
