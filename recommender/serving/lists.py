"""The ranked lists behind every page, API route and command."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched
from typing import NamedTuple

from recommender.engine.blend import SIMILARITY
from recommender.engine.data.history import Kind
from recommender.engine.ranking.filters import Query
from recommender.engine.ranking.pipeline import explain, rank
from recommender.engine.ranking.reasons import Contributions, find_reasons
from recommender.engine.ranking.scores import Profile
from recommender.queries import fetch
from recommender.serving.people import Person
from recommender.serving.predictions import Prediction, forecast
from recommender.serving.snapshot import Snapshot, current_snapshot

PEOPLE_AT_A_TIME = 500


class Label(NamedTuple):
    pk: int
    external_id: str
    title: str


class Reason(NamedTuple):
    item: Label
    contribution: float
    kind: Kind  # what the person did with it
    link: str  # what ties it to the listed item; see `reasons.LINKS`


class Recommendation(NamedTuple):
    item: Label
    score: float
    source: str
    because: list[Reason]
    prediction: Prediction | None


class Recommendations(NamedTuple):
    model: int | None
    results: list[Recommendation]


def recommend(person: Person, query: Query) -> Recommendations:
    return _answer(current_snapshot(), [person], query)[0]


def recommend_to_many(
    rater_ids: Sequence[int], query: Query, details: bool
) -> Iterator[Recommendations]:
    """Yield each rater's list, all from one model. Reasons and stars come only with `details`."""
    snapshot = current_snapshot()
    for batch in batched(rater_ids, PEOPLE_AT_A_TIME):
        yield from _answer(snapshot, Person.load_many(batch), query, details=details)


def list_popular(person: Person, query: Query) -> Recommendations:
    """Return the most liked items of all time, less those that the person has had or dismissed."""
    snapshot = current_snapshot()
    snapshot = replace(snapshot, model=replace(snapshot.model, trends=None))
    return _answer(snapshot, [person], query, scored_as=Person())[0]


def list_similar(item_id: int, person: Person, query: Query) -> Recommendations:
    """Return what would be offered to someone who liked only this item."""
    snapshot = current_snapshot()
    model = replace(snapshot.model, blend=SIMILARITY, trends=None, trusted=True)
    snapshot = replace(snapshot, model=model)
    query = replace(query, excluded_ids=[item_id, *query.excluded_ids])
    return _answer(snapshot, [person], query, scored_as=Person([(item_id, None, None)]))[0]


def explain_item(person: Person, item_id: int) -> tuple[list[Reason], list[Reason]]:
    """Return the person's other ratings that speak most for an item, and dislikes against it."""
    snapshot = current_snapshot()
    history, items = person.to_history(snapshot), snapshot.catalogue.index.locate([item_id])
    if items[0] < 0:
        return [], []
    model, catalogue = snapshot.model, snapshot.catalogue
    profile = Profile.build(model, history.omit(items[0]))
    pro, con = (find_reasons(model, catalogue, profile, items, side)[0] for side in (False, True))
    labels = _read_labels(snapshot, [item for item, *_ in pro + con])
    return _label_reasons(pro, labels), _label_reasons(con, labels)


def _answer(
    snapshot: Snapshot,
    people: Sequence[Person],
    query: Query,
    scored_as: Person | None = None,
    details: bool = True,
) -> list[Recommendations]:
    """Rank and explain, then turn the engine's arrays into items with titles and predictions."""
    histories = [person.to_history(snapshot) for person in people]
    scored_from = [scored_as.to_history(snapshot)] * len(people) if scored_as else histories
    rankings = rank(snapshot.model, snapshot.catalogue, histories, query, scored_from)
    reasons: list[list[Contributions]] = [[[]] * len(ranking.items) for ranking in rankings]
    if details:
        reasons = [explain(snapshot.model, snapshot.catalogue, ranking) for ranking in rankings]
    listed = [item for ranking in rankings for item in ranking.items.tolist()]
    cited = [item for places in reasons for place in places for item, *_ in place]
    labels, answers = _read_labels(snapshot, listed + cited), []
    for history, ranking, places in zip(histories, rankings, reasons, strict=True):
        items, scores, sources, _ = ranking
        predictions = forecast(snapshot, history, items) if details else [None] * len(items)
        rows = zip(items.tolist(), scores.tolist(), sources, places, predictions, strict=True)
        results = [
            Recommendation(labels[item], score, source, _label_reasons(why, labels), prediction)
            for item, score, source, why, prediction in rows
            if item in labels  # unless it was deleted this very moment
        ]
        answers.append(Recommendations(snapshot.number, results))
    return answers


def _label_reasons(reasons: Contributions, labels: dict[int, Label]) -> list[Reason]:
    return [
        Reason(labels[item], amount, kind, link)
        for item, amount, kind, link in reasons
        if item in labels
    ]


def _read_labels(snapshot: Snapshot, items: list[int]) -> dict[int, Label]:
    positions = dict(zip(snapshot.catalogue.index.item_ids[items].tolist(), items, strict=True))
    keys = ", ".join(map(str, positions)) or "NULL"  # integers of our own
    rows = fetch(f"SELECT id, external_id, title FROM ratings_item WHERE id IN ({keys})")
    return {positions[pk]: Label(pk, id_, title or id_) for pk, id_, title in rows}
