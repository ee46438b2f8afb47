"""Recent popularity, the simple method that a model is measured beside."""

from collections.abc import Sequence

import numpy as np

from recommender.engine.arrays import Array, to_mask
from recommender.engine.data.history import is_had, is_liked
from recommender.engine.data.log import EventLog
from recommender.engine.selection.metrics import LIST_LENGTH, score_ndcg
from recommender.engine.selection.splits import Trial

HALF_LIVES = (0.003, 0.01, 0.03, 0.1, 0.3)  # as shares of the site's rows


def count_recent_likes(log: EventLog, half_life: float) -> Array:
    """Return each item's likes, decayed by their age. An undated one counts as the oldest."""
    log = log.select(is_had(log.kinds))
    ages = (log.count_newer().astype(float) / len(log)).clip(max=1)
    return np.bincount(log.items, is_liked(log.levels) * 0.5 ** (ages / half_life), log.item_count)


def try_half_lives(log: EventLog, trials: Sequence[Trial]) -> tuple[float, Array]:
    """Return the half-life whose lists do best on these trials, and each trial's NDCG."""
    results = []
    for half_life in HALF_LIVES[:1] if np.isnan(log.times).all() else HALF_LIVES:
        best, lists = np.argsort(-count_recent_likes(log, half_life), kind="stable"), []
        for trial in trials:
            leaders = best[: LIST_LENGTH + len(trial.seen)]
            lists.append(leaders[~to_mask(trial.seen.items, len(best))[leaders]][:LIST_LENGTH])
        results.append((half_life, score_ndcg(lists, [t.liked for t in trials], LIST_LENGTH)))
    return max(results, key=lambda result: result[1].mean())
