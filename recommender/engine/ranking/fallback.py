"""What fills a list once the networks have no more to offer: favourite categories, popularity."""

import numpy as np

from recommender.engine.arrays import Array, to_mask
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.data.history import History, to_votes
from recommender.engine.model import Model
from recommender.engine.ranking.order import Ranking, pick_best

UNKNOWN = 0.02  # the score of an item that nobody is known to like; the most popular has 1
AFFINITY_WEIGHT = 5


def fill_up(
    ranking: Ranking,
    model: Model,
    catalogue: Catalogue,
    history: History,
    eligible: Array,
    count: int,
) -> Ranking:
    """Lengthen a ranking to `count` items, or to all that are eligible if there are fewer."""
    items, scores, sources = ranking
    if len(items) == count:
        return ranking
    popularity = np.pad(model.popularity, (0, len(catalogue) - model.item_count))
    affinity = _measure_affinity(catalogue, history)
    # Between 0 and 1. A favourite category outweighs popularity, so new items can be reached.
    fallback = UNKNOWN + (1 - UNKNOWN) * np.sqrt(popularity.clip(0))
    fallback += UNKNOWN / 2 * popularity.clip(max=0)  # so disliked items come after unknown ones
    fallback = fallback * np.exp(AFFINITY_WEIGHT * (affinity - affinity.max(initial=0)))
    more = pick_best(fallback, eligible & ~to_mask(items, len(catalogue)), count - len(items))
    last_score = scores[-1] if len(items) else 1  # so that scores keep falling down the list
    return Ranking(
        np.append(items, more),
        np.append(scores, fallback[more] * last_score),
        [*sources, *np.where(affinity[more] > 0, "category", "popular").tolist()],
    )


def _measure_affinity(catalogue: Catalogue, history: History) -> Array:
    """For each item, how much the person likes its categories on average, from -1 to 1."""
    votes = np.zeros(len(catalogue))
    if not len(history):
        return votes
    votes[history.items] = to_votes(history.levels)
    by_category = catalogue.sum_by_category(votes)
    by_category = by_category / max(np.abs(by_category).max(initial=0), 1)
    totals = np.bincount(
        catalogue.member_items, by_category[catalogue.member_categories], len(catalogue)
    )
    return totals / np.bincount(catalogue.member_items, minlength=len(catalogue)).clip(1)
