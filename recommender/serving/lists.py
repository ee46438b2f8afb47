"""The ranked lists behind every page, API route and command."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.history import History
from recommender.engine.model import Ranking
from recommender.reading import fetch
from recommender.serving.people import Person
from recommender.serving.predictions import Prediction, forecast
from recommender.serving.snapshot import Snapshot, current_snapshot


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
    prediction: Prediction | None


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
    only_ids: Sequence[int] | None = None


def recommend(person: Person, query: Query) -> Recommendations:
    return _answer(current_snapshot(), person, query, evidence=person)


def list_popular(person: Person, query: Query) -> Recommendations:
    """The person decides only what is left out, and the predicted ratings."""
    return _answer(current_snapshot(), person, query, evidence=Person())


def list_similar(item_id: int, person: Person, query: Query) -> Recommendations:
    """What someone who liked only this item would be offered."""
    snapshot = current_snapshot()
    snapshot = replace(snapshot, model=replace(snapshot.model, trusted=True))
    query = replace(query, excluded_ids=[item_id, *query.excluded_ids])
    return _answer(snapshot, person, query, evidence=Person([(item_id, None, None)]))


def weigh_up(person: Person, item_id: int) -> tuple[list[Reason], list[Reason]]:
    """The person's other ratings that speak most for the item, and the dislikes against it."""
    snapshot = current_snapshot()
    history, items = person.to_history(snapshot), snapshot.catalogue.index.locate([item_id])
    if not 0 <= items[0] < snapshot.model.item_count:
        return [], []
    others = history.select(history.items != items[0])
    sides = [snapshot.model.explain(others, items, against)[0] for against in (False, True)]
    labels = _read_labels(snapshot, [item for side in sides for item, _ in side])
    return _label_reasons(sides[0], labels), _label_reasons(sides[1], labels)


def _answer(snapshot: Snapshot, person: Person, query: Query, evidence: Person) -> Recommendations:
    history = person.to_history(snapshot)
    given = history if evidence is person else evidence.to_history(snapshot)
    eligible = find_eligible(snapshot, person, history, query)
    memberships, end = snapshot.catalogue.memberships, query.offset + query.limit
    ranking = snapshot.model.rank(given, eligible, memberships, end).skip(query.offset)
    return Recommendations(snapshot.number, _describe(snapshot, ranking, given, history))


def find_eligible(snapshot: Snapshot, person: Person, history: History, query: Query) -> Array:
    catalogue = snapshot.catalogue
    eligible = catalogue.visible.copy()
    if query.category_ids:
        wanted = np.isin(catalogue.category_ids, list(query.category_ids))
        members = catalogue.memberships.items[wanted[catalogue.memberships.categories]]
        eligible &= np.bincount(members, minlength=len(eligible)) > 0
    if query.only_ids is not None:
        allowed = catalogue.index.locate(query.only_ids)
        eligible &= np.bincount(allowed[allowed >= 0], minlength=len(eligible)) > 0
    if not query.include_seen:
        eligible[history.items] = False
    if person.dismissed or query.excluded_ids:
        unwanted = catalogue.index.locate([*person.dismissed, *query.excluded_ids])
        eligible[unwanted[unwanted >= 0]] = False
    return eligible


def _describe(
    snapshot: Snapshot, ranking: Ranking, given: History, history: History
) -> list[Recommendation]:
    items, scores, sources = ranking
    reasons = snapshot.model.explain(given, items[: sources.count("network")])
    reasons += [[]] * (len(items) - len(reasons))
    labels = _read_labels(snapshot, [*items.tolist(), *(item for r in reasons for item, _ in r)])
    predictions = forecast(snapshot, history, items)
    rows = zip(items.tolist(), scores.tolist(), sources, reasons, predictions, strict=True)
    return [
        Recommendation(labels[item], score, source, _label_reasons(because, labels), prediction)
        for item, score, source, because, prediction in rows
        if item in labels  # unless it was deleted this very moment
    ]


def _label_reasons(reasons: list[tuple[int, float]], labels: dict[int, Label]) -> list[Reason]:
    return [Reason(labels[item], amount) for item, amount in reasons if item in labels]


def _read_labels(snapshot: Snapshot, items: list[int]) -> dict[int, Label]:
    positions = dict(zip(snapshot.catalogue.index.item_ids[items].tolist(), items, strict=True))
    keys = ", ".join(map(str, positions)) or "NULL"  # integers of our own
    rows = fetch(f"SELECT id, external_id, title FROM ratings_item WHERE id IN ({keys})")
    return {positions[pk]: Label(pk, id_, title or id_) for pk, id_, title in rows}
