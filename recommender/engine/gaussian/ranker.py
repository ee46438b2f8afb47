from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recommender.engine.arrays import Array, cut
from recommender.engine.history import History, to_evidence
from recommender.engine.leaders import best_first, best_under

LASTING_WEIGHT = 0.1  # what is left of a rating's weight however old it is
CACHED_TASTES = 500_000  # numbers, which every list multiplies through


class _Sums(NamedTuple):
    linked: Array  # what some ratings' links give each item
    taste: Array


@dataclass(frozen=True)
class GaussianRanker:
    """All the networks in one linear map. Evidence x on item j adds to item i's score

    x · (weights[j, k], where targets[j, k] = i)  +  x · (tastes[j] · tastes[i]) · gains[i]
    """

    targets: Array  # (items, width)
    weights: Array  # (items, width), padded with 0
    tastes: Array  # (items, rank); the rank is 0 if they do not help
    gains: Array
    memory: float

    def rank(
        self, history: History, eligible: Array, count: int, discount: Callable[[Array], Array]
    ) -> tuple[Array, Array]:
        """Return up to `count` items whose discounted score is positive, and those scores.

        Dislikes and discounts only ever lower a score, so few items need them worked out.
        """
        evidence = self.weigh(history)
        (likes,), (dislikes,) = (evidence >= 0).nonzero(), (evidence < 0).nonzero()
        pro = self._add_up(history.items[likes], evidence[likes])
        con = self._add_up(history.items[dislikes], evidence[dislikes]) if len(dislikes) else None

        def score(items: Array) -> Array:
            # Row by row, so that a score's last digit does not depend on what else is asked for.
            tastes, gains = self.tastes.take(items, axis=0), self.gains[items]
            scores = pro.linked[items] + np.vecdot(tastes, pro.taste) * gains
            if con:
                scores += np.minimum(con.linked[items] + np.vecdot(tastes, con.taste) * gains, 0)
            return scores * discount(items)

        ceilings = self._bound_tastes(pro.taste)
        ceilings += pro.linked
        ceilings *= eligible
        return best_under(ceilings, score, count)

    def explain(self, history: History, items: Array) -> Array:
        """Return (items, history): each rating's term in each item's score."""
        effects = [self._list_effects(rated, items) for rated in cut(history.items)]
        return np.concatenate(effects, axis=1) * self.weigh(history)

    def weigh(self, history: History) -> Array:
        """Each rating as evidence: signed by how good it is, and fading with its age."""
        recency = np.exp(history.ages / -self.memory)
        return (to_evidence(history.levels) * (LASTING_WEIGHT + recency)).astype(np.float32)

    def _add_up(self, rated: Array, evidence: Array) -> _Sums:
        linked = np.zeros(len(self.gains), np.float32)
        for items, amounts in zip(cut(rated), cut(evidence), strict=True):
            terms = amounts[:, None] * self.weights.take(items, axis=0)
            np.add.at(linked, self.targets.take(items, axis=0).ravel(), terms.ravel())
        return _Sums(linked, evidence.dot(self.tastes.take(rated, axis=0)))

    def _list_effects(self, rated: Array, items: Array) -> Array:
        """Return (items, rated): what a unit of evidence adds."""
        slots = np.full(len(self.targets), -1, np.int32)
        slots[items] = np.arange(len(items))
        found = slots.take(self.targets[rated])
        row, column = np.divmod(np.flatnonzero(found >= 0), found.shape[1])
        effects = self.tastes[items] @ self.tastes[rated].T * self.gains[items, None]
        np.add.at(effects, (found[row, column], row), self.weights[rated[row], column])
        return effects

    def _bound_tastes(self, taste: Array) -> Array:
        """At least what a taste gives each item: exact for some, otherwise |appeal| · |taste|."""
        exact, appeals, lengths = self._appeals
        bounds = lengths * taste.dot(taste) ** 0.5
        bounds[exact] += taste.dot(appeals)
        return bounds

    @cached_property
    def _appeals(self) -> tuple[Array | slice, Array, Array]:
        """An item's appeal is its tastes times its gain.

        Return which are longest, those as (rank, items), and the others' lengths.
        """
        lengths = np.sqrt(np.vecdot(self.tastes, self.tastes)) * self.gains
        exact: Array | slice = slice(None)
        if self.tastes.size > CACHED_TASTES:
            exact = np.sort(best_first(lengths, CACHED_TASTES // self.tastes.shape[1]))
        lengths[exact] *= 1e-5  # for rounding
        return exact, np.multiply(self.tastes[exact].T, self.gains[exact], order="C"), lengths
