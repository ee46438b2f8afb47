"""Which items to ask a new person about."""

from dataclasses import dataclass

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.leaders import best_first

CANDIDATES = 500


@dataclass(frozen=True)
class Starters:
    worth: Array  # high if many know the item and they disagree about it
    directions: Array  # (items, rank) unit vectors

    def choose(self, eligible: Array, count: int) -> Array:
        """Greedily take the item that says most about tastes that earlier ones have not covered."""
        candidates = np.flatnonzero(eligible & (self.worth > 0))
        candidates = candidates[best_first(self.worth[candidates], CANDIDATES)]
        worth, directions = self.worth[candidates], self.directions[candidates]
        unknown = np.eye(directions.shape[1])  # the covariance of the person's taste
        chosen = []
        for _ in range(min(count, len(candidates))):
            doubts = directions @ unknown
            variances = (doubts * directions).sum(axis=1)
            best = int(np.argmax(worth * variances))
            unknown -= np.outer(doubts[best], doubts[best]) / (variances[best] + 0.5)
            worth[best] = -1
            chosen.append(best)
        return candidates[chosen]
