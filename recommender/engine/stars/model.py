from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.history import History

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


class Posterior(NamedTuple):
    """What is inferred of one person."""

    mean: Array  # of (1, b, z)
    covariance: Array  # of (b, z)
    noise: float


@dataclass(frozen=True)
class StarModel:
    mean: float
    noise: float  # its variance
    like_threshold: float  # a level above this rounds to a liked rating
    # Each item's row in the next three arrays. The last row, and element, is for any unknown item.
    rows: Array
    item_means: Array  # (rows, size): the posterior of (c, 1, w)
    item_variances: Array
    # The prior of (b, z) has the mean  prior_mean + Σ_rated choice_effects[i] / √(how many).
    choice_effects: Array
    prior_mean: Array
    prior_covariance: Array
    choice_covariance: Array  # of that mean between people: added while the choices are few

    def forecast(
        self, history: History, items: Array, posterior: Posterior | None = None
    ) -> Forecast:
        """Give the person's posterior too, if it has been inferred already."""
        person, covariance, noise = posterior or self.infer_people([history])[0]
        means, variances = self._look_up(self.rows.take(items, mode="clip"))
        features = means[:, 1:]
        expected = self.mean + means @ person
        variance = noise + variances @ person**2 + variances[:, 1:] @ covariance.diagonal()
        spread = np.sqrt(variance + ((features @ covariance) * features).sum(axis=1))
        chance = _normal_cdf((expected - self.like_threshold) / spread)
        bounds = (expected, expected - INTERVAL_Z * spread, expected + INTERVAL_Z * spread)
        return Forecast(*np.clip(bounds, 0, 1), chance)  # type: ignore[call-arg]

    def compare_like_probabilities(self, posteriors: Sequence[Posterior]) -> Array:
        """Return (people, items): log(the probability of liking each / that of an unknown item).

        It ignores the doubts that `forecast` allows for.
        """
        people = np.array([own.mean for own in posteriors])
        noises = np.array([own.noise for own in posteriors])
        people[:, 1] += self.mean - self.like_threshold  # every item multiplies this column by 1
        preferences = (people / np.sqrt(noises)[:, None]).astype(np.float32)
        logs = np.log(_normal_cdf(preferences @ self.item_means.T))
        return (logs - logs[:, -1:]).take(self.rows[:-1], axis=1)

    def infer_people(self, histories: Sequence[History]) -> list[Posterior]:
        priors, moments, counts = map(np.array, zip(*map(self._summarise, histories), strict=True))
        moments = moments.astype(float) / self.noise
        choices = np.minimum([len(history) for history in histories], MANY_CHOICES)
        doubts = (CHOICE_PRIOR / (CHOICE_PRIOR + choices))[:, None, None]
        precisions = np.linalg.inv(self.prior_covariance + doubts * self.choice_covariance)
        covariances = np.linalg.inv(precisions + moments[:, 1:, 1:])
        means = np.matvec(covariances, np.matvec(precisions, priors) - moments[:, 0, 1:])
        people = np.column_stack([np.ones(len(means)), means])
        errors = np.vecdot(people, np.matvec(moments, people))
        errors += (moments[:, 1:, 1:] * covariances).sum(axis=(1, 2))
        noises = self.noise * (NOISE_PRIOR + errors) / (NOISE_PRIOR + counts)
        return list(map(Posterior, people, covariances, noises, strict=True))

    def _summarise(self, history: History) -> tuple[Array, Array, int]:
        """Return a person's prior mean, M, and how many of their ratings have values.

        For v = (1, b, z), vᵀ M v is the expected sum of squared errors on those ratings.
        """
        chosen = self.rows.take(history.items, mode="clip")
        effects = np.ones(len(chosen), np.float32) @ self.choice_effects.take(chosen, axis=0)
        valued = ~np.isnan(history.levels)
        rows, variances = self._look_up(chosen[valued])
        rows[:, 0] += self.mean - history.levels[valued]
        moments = rows.T @ rows + np.diag(np.ones(len(rows), np.float32) @ variances)
        return self.prior_mean + effects / max(len(history), 1) ** 0.5, moments, len(rows)

    def _look_up(self, rows: Array) -> tuple[Array, Array]:
        return self.item_means.take(rows, axis=0), self.item_variances.take(rows, axis=0)


def _normal_cdf(z: Array) -> Array:
    """Approximate Φ(z) to within 0.01 by a logistic curve, which needs no SciPy and is never 0."""
    return 1 / (1 + np.exp(np.minimum(-1.702 * z, 14)))
