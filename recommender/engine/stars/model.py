from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.history import History

INTERVAL_Z = 1.2816  # the central 80% of a normal distribution
CHOICE_PRIOR = 2  # how many choices it takes to settle half of what choices say about taste
MANY_CHOICES = 200
NOISE_PRIOR = 10  # ratings' worth of belief that a person is as noisy as everyone else


class Forecast(NamedTuple):
    """Levels, 0 to 1, for each item asked about."""

    expected: Array
    low: Array
    high: Array
    like_probability: Array


@dataclass(frozen=True)
class StarModel:
    mean: float
    noise: float  # its variance
    like_threshold: float  # a level above this rounds to a liked rating
    # (items + 1, size): the posterior of (c, 1, w). The last row stands for any unknown item.
    item_means: Array
    item_variances: Array
    # The prior of (b, z) has the mean  prior_mean + Σ_rated choice_effects[i] / √(how many).
    prior_mean: Array
    choice_effects: Array
    prior_covariance: Array
    choice_covariance: Array  # of that mean between people: added while the choices are few

    def forecast(self, history: History, items: Array) -> Forecast:
        person, covariance, noise = self._recall(history)
        means, variances = self._look_up(items)
        features = means[:, 1:]
        expected = self.mean + means @ person
        variance = noise + variances @ person**2 + variances[:, 1:] @ covariance.diagonal()
        spread = np.sqrt(variance + ((features @ covariance) * features).sum(axis=1))
        chance = _normal_cdf((expected - self.like_threshold) / spread)
        bounds = (expected, expected - INTERVAL_Z * spread, expected + INTERVAL_Z * spread)
        return Forecast(*np.clip(bounds, 0, 1), chance)  # type: ignore[call-arg]

    def guess_liking(self, history: History, items: Array) -> Array:
        """The probability of liking with one spread for all, which is quicker."""
        person, _, noise = self._recall(history)
        margins = np.vecdot(self.item_means.take(items, axis=0), person)
        return _normal_cdf((margins + (self.mean - self.like_threshold)) / noise**0.5)

    def _recall(self, history: History) -> tuple[Array, Array, float]:
        """One list asks about the same history for its order, its reasons and its stars."""
        if history not in self._people:
            self._people[history] = self._infer_person(history)
        return self._people[history]

    @cached_property
    def _people(self) -> WeakKeyDictionary[History, tuple[Array, Array, float]]:
        return WeakKeyDictionary()

    @cached_property
    def _prior_precisions(self) -> Array:
        """For each number of choices."""
        doubts = CHOICE_PRIOR / (CHOICE_PRIOR + np.arange(MANY_CHOICES + 1))
        return np.linalg.inv(self.prior_covariance + doubts[:, None, None] * self.choice_covariance)

    def _infer_person(self, history: History) -> tuple[Array, Array, float]:
        """Return the posterior mean of (1, b, z), the covariance of (b, z), and their noise."""
        precision = self._prior_precisions[min(len(history), MANY_CHOICES)]
        ones = np.ones(len(history), np.float32)  # a product is quicker than `sum`
        effects = ones.dot(self.choice_effects.take(history.items, axis=0, mode="clip"))
        prior = self.prior_mean + effects / max(len(history), 1) ** 0.5
        (valued,) = (history.levels >= 0).nonzero()
        rows, variances = self._look_up(history.items[valued])
        rows[:, 0] += self.mean - history.levels[valued]  # so that row · (1, b, z) is its error
        moments = rows.T.dot(rows)
        moments.ravel()[:: len(moments) + 1] += ones[: len(rows)].dot(variances)
        moments = moments.astype(float) / self.noise
        covariance = np.linalg.inv(precision + moments[1:, 1:])
        person = np.concatenate([[1.0], covariance.dot(precision.dot(prior) - moments[0, 1:])])
        misfit = person.dot(moments).dot(person) + np.vdot(moments[1:, 1:], covariance)
        return person, covariance, self.noise * (NOISE_PRIOR + misfit) / (NOISE_PRIOR + len(rows))

    def _look_up(self, items: Array) -> tuple[Array, Array]:
        means, variances = self.item_means, self.item_variances
        return means.take(items, axis=0, mode="clip"), variances.take(items, axis=0, mode="clip")


def _normal_cdf(z: Array) -> Array:
    """The logistic curve is within 0.01 of it, needs no SciPy, and here is never quite 0."""
    return 1 / (1 + np.exp(np.minimum(-1.702 * z, 14)))
