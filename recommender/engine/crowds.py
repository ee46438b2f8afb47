"""Lists for many people at once, in forms that pass cheaply between processes."""

from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from recommender.engine.arrays import Array, Ragged
from recommender.engine.fallback import Memberships
from recommender.engine.history import History
from recommender.engine.model import Model, Ranking


@dataclass(frozen=True)
class Crowd:
    """Person n has rows starts[n]:starts[n + 1] of the histories."""

    histories: History
    starts: Array
    dismissed: Ragged


@dataclass(frozen=True)
class Order:
    """What is wanted for each person: `count` of the eligible items that are new to them."""

    model: Model
    memberships: Memberships
    eligible: Array
    count: int

    def fill(self, crowd: Crowd) -> tuple[list[int], Ranking]:
        """Return the length of each list, and all of them end to end."""
        rankings = []
        for span, dismissed in zip(pairwise(crowd.starts), crowd.dismissed.split(), strict=True):
            history, eligible = crowd.histories.select(slice(*span)), self.eligible.copy()
            eligible[history.items] = eligible[dismissed] = False
            rankings.append(self.model.rank(history, eligible, self.memberships, self.count))
        items, scores, sources = zip(*rankings, strict=True)
        joined = Ranking(np.concatenate(items), np.concatenate(scores), [*chain(*sources)])
        return list(map(len, items)), joined
