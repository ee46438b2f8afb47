"""The one ranking path, for a request, `recommend --all`, validation and `evaluate` alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeVar

import numpy as np

from recommender.engine.arrays import map_in_threads, slice_up
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.data.history import History
from recommender.engine.discrete.scorer import DiscreteScorer
from recommender.engine.model import Model
from recommender.engine.ranking.filters import Query, find_eligible
from recommender.engine.ranking.order import Ranking, order_items
from recommender.engine.ranking.reasons import Contributions, find_reasons
from recommender.engine.ranking.scores import Scores, put_posteriors_first
from recommender.engine.ranking.sources import name_sources

T = TypeVar("T")

BATCH_SCORES = 400_000  # people × items scored at a time, which bounds the memory
MIN_BATCH = 12  # people, since each batch reads all the model's tastes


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
    if not histories:
        return []
    scored_from = scored_from or histories
    if not model.trusted:
        model = replace(model, scorer=None, stars=None)

    def rank_batch(people: slice) -> list[Ranking]:
        eligible = find_eligible(catalogue, histories[people], query)
        scores = Scores.compute(model, catalogue, scored_from[people], query.include_seen)
        totals, answered = scores.totals, None
        if isinstance(model.scorer, DiscreteScorer):
            totals, answered = put_posteriors_first(
                model.scorer, scored_from[people], totals, eligible, query.end
            )
        items, lengths = order_items(totals, eligible, query.end)
        sources = name_sources(model, scores, items)
        if answered is not None:
            is_general = np.isin(sources, ["trending", "category", "popular"])
            sources[np.take_along_axis(answered, items, axis=1) & is_general] = "network"
        logs = np.take_along_axis(totals, items, axis=1).astype(float)
        rows = zip(items, np.exp(logs - logs[:, :1]), sources.tolist(), lengths, strict=True)
        return [Ranking(i[:n], x[:n], why[:n]).skip(query.offset) for i, x, why, n in rows]

    return list(chain.from_iterable(map_batches(rank_batch, len(histories), catalogue)))


def map_batches(function: Callable[[slice], T], people: int, catalogue: Catalogue) -> Iterator[T]:
    size = max(BATCH_SCORES // (len(catalogue) + 1), MIN_BATCH)
    return map_in_threads(function, slice_up(people, size))


def explain(
    model: Model, histories: Sequence[History], rankings: Sequence[Ranking]
) -> list[list[Contributions]]:
    """Return, for each place of each list, the person's items that the networks drew it from."""
    explained = []
    for history, (items, _, sources) in zip(histories, rankings, strict=True):
        places = [n for n, source in enumerate(sources) if source == "network"]
        found = dict(zip(places, find_reasons(model, history, items[places]), strict=True))
        explained.append([found.get(place, []) for place in range(len(items))])
    return explained
