"""Lists and choices that only the site's own pages need."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from recommender.engine.arrays import top_k
from recommender.engine.data.evidence import gather_evidence
from recommender.engine.ranking.filters import Query, drop_later_volumes, find_eligible
from recommender.engine.ranking.starters import pick_starters
from recommender.serving.lists import Recommendation, list_popular
from recommender.serving.people import Person
from recommender.serving.snapshot import current_snapshot

NEWCOMERS = 200
LOWEST_LEVEL = 0.45  # of a predicted rating on a shelf: 2.8 stars of five


def for_pages(query: Query) -> Query:
    """Pages offer only the next volume of a series, and three items in twelve by one creator."""
    caps = {"creator": 3, **query.max_per}
    return replace(query, next_volumes=True, max_per=caps, spread_over=12, single_variants=True)


def list_offered(person: Person, query: Query) -> list[int]:
    """Return the keys of the whole list, unranked. Its caps must be such as give way."""
    snapshot = current_snapshot()
    catalogue, history = snapshot.catalogue, person.to_history(snapshot)
    (eligible,) = find_eligible(catalogue, [history], query)
    if query.next_volumes:
        drop_later_volumes(catalogue, eligible, history.all_items)
    return catalogue.index.item_ids[eligible].tolist()


def likes_anything(person: Person) -> bool:
    return bool(gather_evidence(person.to_history(current_snapshot())).is_keen.any())


def find_next_volumes(person: Person) -> list[int]:
    """The keys of the next volumes of the series that the person has begun and mostly likes."""
    snapshot = current_snapshot()
    catalogue, history = snapshot.catalogue, person.to_history(snapshot)
    series, evidence = catalogue.series, gather_evidence(history)
    if not len(series.members):
        return []
    read = np.isin(evidence.items, history.items) & np.isin(evidence.items, series.members)
    groups, places = np.unique(series.groups[evidence.items[read]], return_inverse=True)
    liked = groups[np.bincount(places, evidence.opinions[read], len(groups)) > 0]
    following = series.list_next(np.append(history.all_items, catalogue.skipped_volumes))
    return catalogue.index.item_ids[following[np.isin(series.groups[following], liked)]].tolist()


def list_volumes(item_id: int) -> list[int]:
    """The keys of the visible items of this one's series, by position. [] if it is in none."""
    catalogue = current_snapshot().catalogue
    series, (item,) = catalogue.series, catalogue.index.locate([item_id])
    if item not in series.members:
        return []
    items = np.flatnonzero((series.groups == series.groups[item]) & catalogue.visible)
    return catalogue.index.item_ids[
        items[np.argsort(series.positions[items], stable=True)]
    ].tolist()


def find_trending() -> list[int]:
    snapshot = current_snapshot()
    if not (trends := snapshot.model.trends):
        return []
    return snapshot.catalogue.index.item_ids[np.flatnonzero(trends.is_trending)].tolist()


def find_unpopular(item_ids: Sequence[int]) -> set[int]:
    """Return the keys of those that have too few raters, or no more likes than dislikes."""
    snapshot = current_snapshot()
    popularity, items = snapshot.model.popularity, snapshot.catalogue.index.locate(item_ids)
    pairs = zip(item_ids, items.tolist(), strict=True)
    return {key for key, n in pairs if not (0 <= n < len(popularity) and popularity[n] > 0)}


def find_strongest_categories(person: Person, count: int) -> list[int]:
    """The keys of the categories in which the person's likes most outweigh their dislikes.

    These are today's categories, so that an edit shows at once. For someone with no history, they
    are the most popular categories.
    """
    snapshot = current_snapshot()
    catalogue, evidence = snapshot.catalogue, gather_evidence(person.to_history(snapshot))
    if len(evidence.items):
        counts = catalogue.sum_by_category(evidence.items, evidence.opinions)
    else:
        liked = np.flatnonzero(snapshot.model.popularity > 0)
        counts = catalogue.sum_by_category(liked, snapshot.model.popularity[liked])
    best = top_k(counts, count)
    return catalogue.category_ids[best[counts[best] > 0]].tolist()


def drop_likely_dislikes(results: Iterable[Recommendation]) -> list[Recommendation]:
    scale = current_snapshot().scale
    lowest = scale.minimum + scale.span * LOWEST_LEVEL
    return [r for r in results if not r.prediction or r.prediction.rating >= lowest]


def find_new_items() -> list[int]:
    """The keys of recent items that no network holds, which could wait long for ratings."""
    snapshot = current_snapshot()
    if snapshot.model.scorer is None:
        return []
    unrated = snapshot.catalogue.visible & snapshot.model.find_rare(len(snapshot.catalogue))
    return snapshot.catalogue.index.item_ids[unrated][-NEWCOMERS:].tolist()


def choose_starters(person: Person, query: Query) -> list[int]:
    """The keys of items for a new person to rate: widely known, and informative together."""
    snapshot = current_snapshot()
    (eligible,) = find_eligible(snapshot.catalogue, [person.to_history(snapshot)], query)
    items = pick_starters(snapshot.model, eligible, query.end)
    keys = snapshot.catalogue.index.item_ids[items].tolist()
    excluded = [*query.excluded_ids, *keys]
    rest = replace(query, limit=query.end - len(keys), offset=0, excluded_ids=excluded)
    keys += [result.item.pk for result in list_popular(person, rest).results]
    return keys[query.offset :]
