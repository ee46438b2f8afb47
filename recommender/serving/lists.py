"""The one function behind every page, API route and command that recommends."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.history import History
from recommender.reading import fetch
from recommender.serving.people import Person
from recommender.serving.snapshot import Catalogue, Snapshot, current_snapshot


class Label(NamedTuple):
    pk: int
    external_id: str
    title: str


class Reason(NamedTuple):
    item: Label
    contribution: float


class Recommendation(NamedTuple):
    item: Label
    score: float
    source: str
    because: list[Reason]


class Recommendations(NamedTuple):
    model: int | None
    results: list[Recommendation]


@dataclass(frozen=True)
class Query:
    limit: int = 10
    offset: int = 0
    category_ids: Collection[int] = ()  # any of these
    excluded_ids: Sequence[int] = ()
    include_seen: bool = False


def recommend(person: Person, query: Query) -> Recommendations:
    snapshot = current_snapshot()
    history = person.to_history(snapshot)
    catalogue = snapshot.catalogue
    eligible = _find_eligible(catalogue, person, history, query)
    model = snapshot.model
    ranking = model.rank(history, eligible, catalogue.memberships, query.offset + query.limit)
    items, scores, sources = ranking.skip(query.offset)
    reasons = model.explain(history, items[: sources.count("network")])
    labels = _read_labels(snapshot, {*items.tolist(), *(item for r in reasons for item, _ in r)})
    results = [
        Recommendation(
            labels[item],
            score,
            source,
            [Reason(labels[rated], amount) for rated, amount in because or () if rated in labels],
        )
        for item, score, source, because in zip_longest(
            items.tolist(), scores.tolist(), sources, reasons
        )
        if item in labels  # unless it was deleted this very moment
    ]
    return Recommendations(snapshot.number, results)


def _find_eligible(catalogue: Catalogue, person: Person, history: History, query: Query) -> Array:
    eligible = catalogue.visible.copy()
    if query.category_ids:
        wanted = np.isin(catalogue.category_ids, list(query.category_ids))
        members = catalogue.memberships.items[wanted[catalogue.memberships.categories]]
        eligible &= np.bincount(members, minlength=len(eligible)) > 0
    if not query.include_seen:
        eligible[history.items] = False
    unwanted = catalogue.index.locate([*person.dismissed, *query.excluded_ids])
    eligible[unwanted[unwanted >= 0]] = False
    return eligible


def _read_labels(snapshot: Snapshot, items: Iterable[int]) -> dict[int, Label]:
    items = list(items)
    positions = dict(zip(snapshot.catalogue.index.item_ids[items].tolist(), items, strict=True))
    keys = ", ".join(map(str, positions)) or "NULL"  # integers of our own
    rows = fetch(f"SELECT id, external_id, title FROM ratings_item WHERE id IN ({keys})")
    return {positions[pk]: Label(pk, id_, title or id_) for pk, id_, title in rows}
