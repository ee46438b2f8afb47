"""The one ranking path, for a request, `recommend --all`, validation and `evaluate` alike."""

from collections.abc import Sequence
from itertools import chain

from recommender.engine.arrays import map_in_threads, slice_up
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.data.history import History
from recommender.engine.model import Model
from recommender.engine.ranking.fallback import fill_up
from recommender.engine.ranking.filters import Query, find_eligible
from recommender.engine.ranking.order import Ranking, order_items
from recommender.engine.ranking.reasons import Contributions, find_reasons
from recommender.engine.ranking.scores import score_items

BATCH_SCORES = 1_000_000  # people × items scored at a time, which bounds the memory


def rank(
    model: Model,
    catalogue: Catalogue,
    histories: Sequence[History],
    query: Query,
    scored_from: Sequence[History] | None = None,
) -> list[Ranking]:
    """Return each person's list.

    Lists of popular or similar items are scored from other histories, given as `scored_from`. A
    person's own then decides only what is left out.
    """
    scored_from = scored_from or histories
    if not model.trusted:
        scored_from = [history.select(slice(0)) for history in scored_from]

    def rank_batch(people: slice) -> list[Ranking]:
        eligible = find_eligible(catalogue, histories[people], query)
        scores = score_items(model, scored_from[people], eligible, query.end)
        rankings = []
        for history, own_scores, allowed in zip(scored_from[people], scores, eligible, strict=True):
            ranking = order_items(own_scores, allowed, query.end)
            ranking = fill_up(ranking, model, catalogue, history, allowed, query.end)
            rankings.append(ranking.skip(query.offset))
        return rankings

    batches = slice_up(len(histories), BATCH_SCORES // (len(catalogue) + 1) + 1)
    return list(chain.from_iterable(map_in_threads(rank_batch, batches)))


def explain(
    model: Model, histories: Sequence[History], rankings: Sequence[Ranking]
) -> list[list[Contributions]]:
    """Return the reasons for each place of each list. The fallback's, at the end, have none."""
    explained = []
    for history, (items, _, sources) in zip(histories, rankings, strict=True):
        reasons = find_reasons(model, history, items[: sources.count("network")])
        explained.append(reasons + [[]] * (len(items) - len(reasons)))
    return explained
