"""A trained model, and the ranked list that it gives for a history."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from recommender.engine.arrays import Array, best_first
from recommender.engine.contract import Engine, Ranker
from recommender.engine.fallback import Memberships, score_fallback, score_popularity
from recommender.engine.history import DISLIKED, History
from recommender.engine.mapping import MappingTable
from recommender.engine.matrix import RatingMatrix
from recommender.engine.settings import Settings

MAX_REASONS = 3


class Pick(NamedTuple):
    item: int
    score: float
    source: str  # "network", or the fallback: "category" or "popular"
    reasons: list[tuple[int, float]]  # rated items and what each contributed, most first


@dataclass(frozen=True)
class Model:
    popularity: Array
    mapping: MappingTable
    ranker: Ranker | None = None

    @property
    def item_count(self) -> int:
        return len(self.popularity)

    def recommend(
        self, history: History, eligible: Array, memberships: Memberships, count: int, skip: int = 0
    ) -> list[Pick]:
        """Return places `skip` to `skip + count` of the ranking of the eligible items.

        Items past `item_count` are newer than the model; only the fallback reaches them.
        """
        picks: list[Pick] = []
        end = skip + count
        known = history.select(history.items < self.item_count)
        found, scores = np.empty(0, int), np.empty(0)
        if self.ranker and len(known):
            found, scores = self.ranker.rank(known, eligible[: self.item_count], end)
            reasons = _pick_reasons(known, self.ranker.explain(known, found[skip:]))
            rows = zip(found[skip:].tolist(), scores[skip:].tolist(), reasons, strict=True)
            picks = [Pick(item, score, "network", because) for item, score, because in rows]
        if len(found) < end:
            left = np.setdiff1d(np.flatnonzero(eligible), found, assume_unique=True)
            affinity = memberships.affinity(history, len(eligible))
            popularity = np.pad(self.popularity, (0, len(eligible) - self.item_count))
            # Scaled to stay below the networks' last score, so that scores fall down the list.
            fill = score_fallback(popularity, affinity) * (scores[-1] if len(found) else 1)
            best = left[best_first(fill[left], end - len(found))][max(skip - len(found), 0) :]
            picks += [
                Pick(item, float(fill[item]), "category" if affinity[item] > 0 else "popular", [])
                for item in best.tolist()
            ]
        return picks


def assemble(
    engine: Engine, networks: Sequence[Any], matrix: RatingMatrix, settings: Settings
) -> Model:
    return Model(
        popularity=score_popularity(matrix.items, matrix.levels, 1, matrix.item_count),
        mapping=MappingTable.build([network.members for network in networks], matrix.item_count),
        ranker=engine.compile_ranker(networks, matrix, settings) if networks else None,
    )


def _pick_reasons(history: History, contributions: Array) -> list[list[tuple[int, float]]]:
    """The largest positive terms of each row. A disliked item is never a reason."""
    contributions = contributions * ~(history.levels < DISLIKED)
    best = np.argsort(-contributions, axis=1)[:, :MAX_REASONS]
    items = history.items[best].tolist()
    amounts = np.take_along_axis(contributions, best, axis=1).tolist()
    return [
        [(item, amount) for item, amount in zip(*row, strict=True) if amount > 0]
        for row in zip(items, amounts, strict=True)
    ]
