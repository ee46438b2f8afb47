"""Lists and choices that only the site's own pages need."""

from dataclasses import replace

import numpy as np

from recommender.engine.history import DISLIKED
from recommender.engine.leaders import best_first
from recommender.serving.lists import Query, Recommendations, find_eligible, recommend
from recommender.serving.people import Person
from recommender.serving.snapshot import current_snapshot

NEWCOMERS = 200


def find_strongest_categories(person: Person, count: int) -> list[int]:
    """The keys of the categories that hold most of the person's items, dislikes apart.

    These are the mapping table's counts, taken from today's categories so that an edit shows at
    once. For someone who has rated nothing, they are the most popular categories.
    """
    snapshot = current_snapshot()
    catalogue, history = snapshot.catalogue, person.to_history(snapshot)
    weights = np.zeros(len(catalogue.index))
    if len(history):
        weights[history.items] = ~(history.levels < DISLIKED)
    else:
        weights[: snapshot.model.item_count] = snapshot.model.popularity.clip(0)
    counts = np.bincount(catalogue.memberships.categories, weights[catalogue.memberships.items])
    best = best_first(counts, count)
    return catalogue.category_ids[best[counts[best] > 0]].tolist()


def list_unrated(person: Person, query: Query) -> Recommendations:
    """Recent items that no network holds, which could otherwise wait long for ratings."""
    snapshot = current_snapshot()
    unrated = snapshot.catalogue.visible.copy()
    unrated[: snapshot.model.item_count] &= snapshot.model.mapping.is_unplaced
    if snapshot.model.ranker is None or not unrated.any():
        return Recommendations(snapshot.number, [])
    newest = snapshot.catalogue.index.item_ids[unrated][-NEWCOMERS:]
    return recommend(person, replace(query, only_ids=newest.tolist()))


def choose_starters(person: Person, query: Query) -> list[int]:
    """The keys of items for a new person to rate: widely known, and informative together."""
    snapshot = current_snapshot()
    model, end = snapshot.model, query.offset + query.limit
    eligible = find_eligible(snapshot, person, person.to_history(snapshot), query)
    items = np.empty(0, int)
    if model.starters:
        items = model.starters.choose(eligible[: model.item_count], end)
        eligible[items] = False
    nobody = Person().to_history(snapshot)
    rest = model.rank(nobody, eligible, snapshot.catalogue.memberships, end - len(items)).items
    return snapshot.catalogue.index.item_ids[np.append(items, rest)[query.offset :]].tolist()
