import csv
import re
from collections import Counter
from datetime import UTC, datetime
from itertools import combinations, pairwise
from statistics import mean

import pytest

from recsite.demo.simulation import FILMS, simulate_ratings


@pytest.fixture(scope="module")
def films():
    with FILMS.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def tastes(films):
    return {film["item"]: set(film["tastes"].split("|")) for film in films}


@pytest.fixture(scope="module")
def ratings():
    return list(simulate_ratings(raters=300))


@pytest.fixture(scope="module")
def histories(ratings):
    by_rater = {}
    for rater, item, _, _ in sorted(ratings, key=lambda rating: rating[3]):
        by_rater.setdefault(rater, []).append(item)
    return list(by_rater.values())


def test_film_ids_are_unique_slugs(films):
    items = [film["item"] for film in films]
    assert len(set(items)) == len(items)
    assert all(re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", item) for item in items)


def test_every_taste_has_enough_films_to_recommend(tastes):
    assert min(Counter(tag for tags in tastes.values() for tag in tags).values()) >= 10


def test_same_seed_gives_same_ratings():
    assert list(simulate_ratings(20, seed=1)) == list(simulate_ratings(20, seed=1))


def test_another_seed_gives_other_ratings():
    assert list(simulate_ratings(20, seed=1)) != list(simulate_ratings(20, seed=2))


def test_ratings_are_whole_stars_across_the_scale(ratings):
    assert {stars for _, _, stars, _ in ratings} == {1.0, 2.0, 3.0, 4.0, 5.0}


def test_ratings_are_dated_2022_to_2024(ratings):
    assert {datetime.fromtimestamp(time, UTC).year for *_, time in ratings} == {2022, 2023, 2024}


def test_nobody_rates_a_film_twice(histories):
    assert all(len(set(history)) == len(history) for history in histories)


def test_every_rater_rates_12_to_80_films(histories):
    assert len(histories) == 300
    assert all(12 <= len(history) <= 80 for history in histories)


def test_films_sharing_a_taste_are_co_rated_more_than_others(histories, tastes):
    together = Counter(pair for history in histories for pair in combinations(sorted(history), 2))
    alike, unlike = [], []
    for a, b in combinations(sorted(tastes), 2):
        (alike if tastes[a] & tastes[b] else unlike).append(together[a, b])
    assert mean(alike) > 3 * mean(unlike)


def test_films_of_one_taste_are_watched_in_runs(histories, tastes):
    def share_alike(pairs_of):
        return mean(bool(tastes[a] & tastes[b]) for h in histories for a, b in pairs_of(h))

    assert share_alike(pairwise) > 1.5 * share_alike(lambda history: combinations(history, 2))
