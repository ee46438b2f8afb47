"""Which items to ask a new person to rate."""

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.model import Model
from recommender.engine.ranking.order import pick_best

CANDIDATES = 500
RATING_NOISE = 0.5  # the variance of one rating, where a person's taste has 1 in each direction


def pick_starters(model: Model, eligible: Array, count: int) -> Array:
    """Greedily pick the items whose ratings most reduce the doubt about a person's taste."""
    if model.informativeness is None or model.audiences is None:
        return np.empty(0, int)
    usable = eligible[: model.item_count] & (model.informativeness > 0)
    candidates = pick_best(model.informativeness, usable, CANDIDATES)
    weights = model.informativeness[candidates]
    audiences = model.audiences[candidates].astype(float)
    covariance = np.eye(audiences.shape[1])  # of the person's taste, given the ratings so far
    chosen = []
    for _ in range(min(count, len(candidates))):
        projected = audiences @ covariance
        variances = (projected * audiences).sum(axis=1)
        best = int(np.argmax(weights * variances))
        covariance -= np.outer(projected[best], projected[best]) / (variances[best] + RATING_NOISE)
        weights[best] = -1
        chosen.append(best)
    return candidates[chosen]
