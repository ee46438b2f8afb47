"""Which of a person's ratings moved an item's score most."""

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.history import History, is_disliked
from recommender.engine.model import Model
from recommender.engine.ranking.scores import find_like_factors

MAX_REASONS = 3
MIN_REASON = 0.2  # as a share of the strongest; anything less is more noise than explanation

Contributions = list[
    tuple[int, float]
]  # rated items' indexes and their contributions, strongest first


def find_reasons(
    model: Model, history: History, items: Array, against: bool = False
) -> list[Contributions]:
    """For each item, the ratings that raised its score most, or the dislikes that lowered it.

    A dislike is never a reason for an item.
    """
    if not model.scorer or not len(items):
        return [[] for _ in items]
    known = history.restrict(model.item_count)
    disliked = is_disliked(known.levels)
    effects = model.scorer.explain(known, items) * (-1 * disliked if against else ~disliked)
    effects *= find_like_factors(model, [history])[0](items)[:, None]
    best = np.argsort(-effects, axis=1)[:, :MAX_REASONS]
    rated, amounts = known.items[best], np.take_along_axis(effects, best, axis=1)
    amounts *= amounts >= MIN_REASON * amounts[:, :1].clip(0)
    return [
        [(item, amount) for item, amount in zip(*row, strict=True) if amount > 0]
        for row in zip(rated.tolist(), amounts.tolist(), strict=True)
    ]
