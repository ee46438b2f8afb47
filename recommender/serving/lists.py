"""The ranked lists behind every page, API route and command."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import batched
from typing import NamedTuple

import numpy as np

from recommender.engine.blend import SIMILARITY, TOGETHER
from recommender.engine.data.history import History, Kind
from recommender.engine.gaussian.scorer import GaussianScorer
from recommender.engine.ranking.filters import Query
from recommender.engine.ranking.pipeline import explain, rank, rank_for_group
from recommender.engine.ranking.reasons import Contributions, find_reasons
from recommender.engine.ranking.scores import Profile
from recommender.engine.ranking.sources import GROUP_SOURCE
from recommender.queries import fetch, select_items
from recommender.serving.forking import map_in_processes
from recommender.serving.people import Person
from recommender.serving.predictions import Prediction, forecast
from recommender.serving.snapshot import Snapshot, current_snapshot

MAX_GROUP = 50  # people
PEOPLE_AT_A_TIME = 200
TREND_EMPHASIS = 2.5  # in the trending list, beside a newcomer's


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
    rater_ids: Sequence[int],
    query: Query,
    details: bool,
    withheld: Mapping[int, Sequence[int]] | None = None,
) -> Iterator[Recommendations]:
    """Yield each rater's list, all from one model. Reasons and stars come only with `details`.

    `withheld` has the keys of items to keep off a rater's list, along with their variants.
    """
    snapshot = current_snapshot()

    def answer_batch(batch: Sequence[int]) -> list[Recommendations]:
        theirs = [(withheld or {}).get(rater_id, ()) for rater_id in batch]
        return _answer(snapshot, Person.load_many(batch), query, None, theirs, details)

    batches = list(batched(rater_ids, PEOPLE_AT_A_TIME))
    for answers in map_in_processes(answer_batch, batches):
        yield from answers


def recommend_to_group(people: Sequence[Person], query: Query) -> Recommendations:
    """Return what suits them all and none has had. Reasons would show their histories."""
    snapshot = current_snapshot()
    histories = [person.to_history(snapshot) for person in people]
    items, scores = rank_for_group(snapshot.model, snapshot.catalogue, histories, query)
    labels = _read_labels(snapshot, items.tolist())
    rows = zip(items.tolist(), scores.tolist(), strict=True)
    results = [
        Recommendation(labels[n], score, GROUP_SOURCE, [], None) for n, score in rows if n in labels
    ]
    return Recommendations(snapshot.number, results)


def list_popular(person: Person, query: Query) -> Recommendations:
    """Return the most liked items of all time, less those that the person has had or dismissed."""
    snapshot = current_snapshot()
    snapshot = replace(snapshot, model=replace(snapshot.model, trends=None))
    return _answer(snapshot, [person], query, scored_as=Person())[0]


def list_trending(person: Person, query: Query) -> Recommendations:
    """Return what has risen most of late. With no dates, that is what is popular."""
    snapshot = current_snapshot()
    if trends := snapshot.model.trends:
        trends = replace(trends, trend=TREND_EMPHASIS * trends.trend)
    snapshot = replace(snapshot, model=replace(snapshot.model, trends=trends))
    return _answer(snapshot, [person], query, scored_as=Person())[0]


def list_similar(item_ids: Sequence[int], person: Person, query: Query) -> Recommendations:
    """Return what would be offered to someone who liked only these items."""
    snapshot = current_snapshot()
    model = replace(snapshot.model, blend=SIMILARITY)
    return _answer_for_items(replace(snapshot, model=model), item_ids, person, query)


def list_together(item_ids: Sequence[int], person: Person, query: Query) -> Recommendations:
    """Return what is ordered with these items, or else with their variants, or else is similar."""
    snapshot = current_snapshot()
    catalogue, model = snapshot.catalogue, replace(snapshot.model, blend=SIMILARITY)
    items = catalogue.index.locate(item_ids)
    items = items[items >= 0]
    siblings = catalogue.series.list_siblings(items)
    query = replace(query, excluded_ids=[*query.excluded_ids, *catalogue.index.item_ids[siblings]])
    for linked in (items, siblings):
        if len(linked := linked[snapshot.companions.count(linked) > 0]):
            scorer = model.scorer if isinstance(model.scorer, GaussianScorer) else None
            model = replace(model, blend=TOGETHER, scorer=scorer, companions=snapshot.companions)
            item_ids = [*item_ids, *catalogue.index.item_ids[linked].tolist()]
            break
    return _answer_for_items(replace(snapshot, model=model), item_ids, person, query)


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


def _answer_for_items(
    snapshot: Snapshot, item_ids: Sequence[int], person: Person, query: Query
) -> Recommendations:
    snapshot = replace(snapshot, model=replace(snapshot.model, trends=None, trusted=True))
    query = replace(query, excluded_ids=[*item_ids, *query.excluded_ids])
    buyer = Person([(item_id, None, None) for item_id in set(item_ids)])
    return _answer(snapshot, [person], query, scored_as=buyer)[0]


def _answer(
    snapshot: Snapshot,
    people: Sequence[Person],
    query: Query,
    scored_as: Person | None = None,
    withheld: Sequence[Sequence[int]] = (),
    details: bool = True,
) -> list[Recommendations]:
    """Rank and explain, then turn the engine's arrays into items with titles and predictions."""
    histories = [person.to_history(snapshot) for person in people]
    scored_from = [scored_as.to_history(snapshot)] * len(people) if scored_as else histories
    if any(withheld):
        histories = [_withhold(snapshot, *pair) for pair in zip(histories, withheld, strict=True)]
    cache = (scored_as or people[0]).scores if len(people) == 1 else None
    rankings = rank(snapshot.model, snapshot.catalogue, histories, query, scored_from, cache)
    reasons: list[list[Contributions]] = [[[]] * len(ranking.items) for ranking in rankings]
    if details:
        reasons = [explain(snapshot.model, snapshot.catalogue, ranking) for ranking in rankings]
    listed = [item for ranking in rankings for item in ranking.items.tolist()]
    cited = [item for places in reasons for place in places for item, *_ in place]
    labels, answers = _read_labels(snapshot, listed + cited), []
    for history, ranking, places in zip(histories, rankings, reasons, strict=True):
        items, scores, sources, profile = ranking
        posterior = None if scored_as else profile.posterior
        predictions = (
            forecast(snapshot, history, items, posterior) if details else [None] * len(items)
        )
        rows = zip(items.tolist(), scores.tolist(), sources, places, predictions, strict=True)
        results = [
            Recommendation(labels[item], score, source, _label_reasons(why, labels), prediction)
            for item, score, source, why, prediction in rows
            if item in labels  # unless it was deleted this very moment
        ]
        answers.append(Recommendations(snapshot.number, results))
    return answers


def _withhold(snapshot: Snapshot, history: History, item_ids: Sequence[int]) -> History:
    items = snapshot.catalogue.index.locate(item_ids)
    items = items[items >= 0]
    siblings = snapshot.catalogue.series.list_siblings(items)
    return replace(history, dismissed=np.concatenate([history.dismissed, items, siblings]))


def _label_reasons(reasons: Contributions, labels: dict[int, Label]) -> list[Reason]:
    return [
        Reason(labels[item], amount, kind, link)
        for item, amount, kind, link in reasons
        if item in labels
    ]


def _read_labels(snapshot: Snapshot, items: list[int]) -> dict[int, Label]:
    positions = dict(zip(snapshot.catalogue.index.item_ids[items].tolist(), items, strict=True))
    rows = fetch(f"SELECT id, external_id, title {select_items(positions)}")
    return {positions[pk]: Label(pk, id_, title or id_) for pk, id_, title in rows}
