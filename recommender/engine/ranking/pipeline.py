"""The one ranking path, for a request, `recommend --all`, validation and `evaluate` alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from recommender.engine.arrays import Array, slice_up
from recommender.engine.content.similarity import Similarity
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.data.history import History
from recommender.engine.discrete.scorer import DiscreteScorer
from recommender.engine.model import Model
from recommender.engine.ranking.filters import (
    Query,
    drop_later_volumes,
    find_eligible,
    list_other_variants,
)
from recommender.engine.ranking.order import Cap, Promotion, order_items
from recommender.engine.ranking.reasons import Contributions, find_companions, find_reasons
from recommender.engine.ranking.scores import Profile, ScoreCache, Scores, put_posteriors_first
from recommender.engine.ranking.sources import EXPLAINED, name_sources
from recommender.engine.sparse import FEW_SUMS

BATCH_SCORES = 400_000  # people × items scored at a time, which bounds the memory
MIN_BATCH = 12  # people, since each batch reads all the model's tastes
DEMOTION = 60  # more than the logarithms of any two scores differ by


class Ranking(NamedTuple):
    items: Array  # indexes, the best first
    scores: Array  # as a multiple of the first in the whole list
    sources: Sequence[str]  # the main reason for each; see `sources.py`
    profile: Profile


def rank(
    model: Model,
    catalogue: Catalogue,
    histories: Sequence[History],
    query: Query,
    scored_from: Sequence[History] | None = None,
    cache: ScoreCache | None = None,
) -> list[Ranking]:
    """Return each person's list.

    Lists of popular or similar items are scored from other histories, given as `scored_from`. A
    person's own then decides only what is left out. A cache is for a single person.
    """
    if not histories:
        return []
    scored_from = scored_from or histories
    model, order = _keep_trusted(model), _prepare_order(catalogue, query)

    def rank_batch(people: slice) -> list[Ranking]:
        scores, totals, eligible, answered = _score(
            model, catalogue, histories[people], scored_from[people], query, cache
        )
        items, lengths = order(totals, eligible)
        sources = name_sources(model, catalogue, scores, items)
        if answered is not None:
            is_general = np.isin(sources, ["trending", "creator", "subject", "category", "popular"])
            sources[np.take_along_axis(answered, items, axis=1) & is_general] = "network"
        logs = np.take_along_axis(totals, items, axis=1).astype(float)
        shares, pages = np.exp(logs - logs[:, :1]), [slice(query.offset, n) for n in lengths]
        return [
            Ranking(items[row, page], shares[row, page], sources[row, page].tolist(), profile)
            for row, (page, profile) in enumerate(zip(pages, scores.profiles, strict=True))
        ]

    return list(chain.from_iterable(map(rank_batch, split_batches(len(histories), catalogue))))


def rank_for_group(
    model: Model, catalogue: Catalogue, histories: Sequence[History], query: Query
) -> tuple[Array, Array]:
    """Return the items that all these people may be offered, and their scores, the best first.

    A score is the geometric mean of each person's chance of choosing the item. So a gain counts
    for most where that chance is least, and an item that one person would shun sinks for all.
    """
    model = _keep_trusted(model)

    def score_batch(people: slice) -> tuple[Array, Array]:
        _, totals, eligible, _ = _score(
            model, catalogue, histories[people], histories[people], query
        )
        return totals.sum(axis=0), eligible.all(axis=0)

    sums, eligible = zip(*map(score_batch, slice_up(len(histories), FEW_SUMS)), strict=True)
    totals = np.sum(sums, axis=0) / len(histories)
    items, (length,) = _prepare_order(catalogue, query)(
        totals[None], np.all(eligible, axis=0)[None]
    )
    logs = totals[items[0, :length]]
    return items[0, query.offset : length], np.exp(logs - logs[:1])[query.offset :]


def _keep_trusted(model: Model) -> Model:
    if model.trusted:
        return model
    return replace(model, scorer=None, stars=None, similarity=Similarity())


def _limits_variants(catalogue: Catalogue, query: Query) -> bool:
    is_wanted = query.single_variants and "group" not in query.max_per
    return is_wanted and bool(catalogue.series.variants)


def _prepare_order(
    catalogue: Catalogue, query: Query
) -> Callable[[Array, Array], tuple[Array, Array]]:
    """Return `order_items` with the query's caps and promotions filled in."""
    caps = [Cap(catalogue.look_up_facet(name), most) for name, most in query.max_per.items()]
    if _limits_variants(catalogue, query):
        caps.append(Cap(catalogue.series.variants, 1))
    promotions = [Promotion(catalogue.find_members([id_]), n) for id_, n in query.promoted.items()]
    return partial(
        order_items, count=query.end, caps=caps, run=query.spread_over, promotions=promotions
    )


def _score(
    model: Model,
    catalogue: Catalogue,
    histories: Sequence[History],
    scored_from: Sequence[History],
    query: Query,
    cache: ScoreCache | None = None,
) -> tuple[Scores, Array, Array, Array | None]:
    """Return the scores, and three (people, items) arrays.

    Those are the totals after demotions, what is eligible, and what a discrete network ranked.
    """
    eligible = find_eligible(catalogue, histories, query)
    if query.next_volumes:
        for row, own, other in zip(eligible, histories, scored_from, strict=True):
            drop_later_volumes(catalogue, row, np.append(own.all_items, other.items))
    compute = cache.compute if cache else Scores.compute
    scores = compute(model, catalogue, scored_from, query.include_seen)
    totals, answered = scores.totals.copy(), None
    if isinstance(model.scorer, DiscreteScorer):
        totals, answered = put_posteriors_first(
            model.scorer, scored_from, totals, eligible, query.end
        )
    for steps, item_ids in [(1, query.demoted_ids), *enumerate(query.tiers)]:
        demoted = catalogue.index.locate(item_ids)
        totals[:, demoted[demoted >= 0]] -= steps * DEMOTION
    if _limits_variants(catalogue, query):
        for row, own, other in zip(totals, histories, scored_from, strict=True):
            row[list_other_variants(catalogue, own, other)] -= DEMOTION
    return scores, totals, eligible, answered


def split_batches(people: int, catalogue: Catalogue) -> list[slice]:
    return slice_up(people, max(BATCH_SCORES // (len(catalogue) + 1), MIN_BATCH))


def explain(model: Model, catalogue: Catalogue, ranking: Ranking) -> list[Contributions]:
    """Return, for each place of a list, the person's items that it was drawn from."""
    places = [n for n, source in enumerate(ranking.sources) if source in EXPLAINED]
    found = find_reasons(model, catalogue, ranking.profile, ranking.items[places])
    by_place = dict(zip(places, found, strict=True))
    for place, source in enumerate(ranking.sources):
        if source == "together":
            by_place[place] = find_companions(model, ranking.profile, ranking.items[place])
    return [by_place.get(place, []) for place in range(len(ranking.items))]
