"""Picks for random groups of four goodbooks readers, judged by the ratings held out from each."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from django.core.management import call_command

from ratings.models import Item
from recommender.engine.ranking.filters import Query
from recommender.serving.lists import list_popular, recommend, recommend_to_group
from recommender.serving.people import Person

READERS, GROUPS, SIZE = 4000, 1000, 4


def run(folder: Path) -> None:
    rng, ratings = (
        np.random.default_rng(0),
        pd.read_csv(folder / "goodbooks/ratings.csv.gz", dtype=str),
    )
    ratings = ratings[ratings["user_id"].isin(ratings["user_id"].unique()[:READERS])]
    is_held = rng.random(len(ratings)) < 0.2
    with tempfile.TemporaryDirectory() as scratch:
        ratings[~is_held].to_csv(path := Path(scratch, "ratings.csv"), index=False)
        call_command("migrate", "-v0")
        call_command("flush", "--no-input")  # what another part has left
        call_command("import_items", folder / "goodbooks/books.csv.gz")
        call_command("import_ratings", path)
        call_command("train")
    liked = ratings[is_held & (ratings["rating"] >= "4")]
    keys = liked["book_id"].map(dict(Item.objects.values_list("external_id", "pk")))
    likes = keys.groupby(liked["user_id"]).agg(set)
    hits: dict[str, list[list[list[bool]]]] = {method: [] for method in METHODS}
    for _ in range(GROUPS):
        users = rng.choice(likes.index, SIZE, replace=False)
        people = list(map(Person.find, users))
        query = Query(excluded_ids=[row[0] for person in people for row in person.ratings])
        for method, pick in METHODS.items():
            hits[method].append([[key in likes[u] for u in users] for key in pick(people, query)])
    for method, found in hits.items():
        each, shared = np.sum(found, axis=1), (np.sum(found, axis=2) > 1).sum(axis=1)
        print(f"{method:14} of ten picks, a member likes {each.mean():.2f},", end=" ")
        print(f"the least pleased {each.min(axis=1).mean():.3f}, two or more {shared.mean():.2f}")


def pick_together(people: list[Person], query: Query) -> list[int]:
    return [result.item.pk for result in recommend_to_group(people, query).results]


def pick_popular(people: list[Person], query: Query) -> list[int]:
    return [result.item.pk for result in list_popular(Person(), query).results]


def pick_in_turn(people: list[Person], query: Query) -> list[int]:
    lists = [[result.item.pk for result in recommend(person, query).results] for person in people]
    return list(dict.fromkeys(np.array(lists).T.ravel().tolist()))[: query.limit]


METHODS = {"together": pick_together, "popularity": pick_popular, "taking turns": pick_in_turn}
