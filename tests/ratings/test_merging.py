import itertools
import random

import pytest
from django.db import connection

from ratings.models import Item, Rater, Rating, Revision
from ratings.writing import staging
from ratings.writing.counts import Counts
from ratings.writing.opinions import store_ratings
from ratings.writing.transactions import changing
from recommender.serving.people import Person

pytestmark = pytest.mark.django_db


def stored():
    rows = Rating.objects.values_list(
        "rater__external_id", "item__external_id", "value", "timestamp"
    )
    return {(user, item): (value, time) for user, item, value, time in rows}


@pytest.fixture(params=["inline", "staged"], autouse=True)
def path(request, monkeypatch):
    if request.param == "staged":
        monkeypatch.setattr(staging, "INLINE_ROWS", 1)
        monkeypatch.setattr(staging, "BATCH_ROWS", 2)


# Two (value, time) rows for the same user and item, and the one that is kept.
CONTESTS = [
    ((1, 10), (2, 20), (2, 20)),
    ((1, 20), (2, 10), (1, 20)),
    ((1, 10), (2, 10), (2, 10)),
    ((1, 10), (2, None), (1, 10)),
    ((1, None), (2, 10), (2, 10)),
    ((1, None), (2, None), (2, None)),
    ((1, 10), (None, 20), (1, 10)),
    ((None, 20), (1, 10), (1, 10)),
    ((None, 10), (None, 20), (None, 20)),
    ((0, None), (None, None), (0, None)),
]


@pytest.mark.parametrize(("first", "second", "kept"), CONTESTS)
def test_which_of_two_rows_wins(first, second, kept):
    store_ratings([("together", "i", *first), ("together", "i", *second)])
    store_ratings([("apart", "i", *first)])
    store_ratings([("apart", "i", *second)])
    assert stored() == {("together", "i"): kept, ("apart", "i"): kept}


@pytest.mark.parametrize(("first", "second", "kept"), CONTESTS)
def test_supposed_ratings_merge_as_stored_ones_do(first, second, kept):
    assert Person([(1, *first)]).with_ratings([(1, *second)]).ratings == [(1, *kept)]
    assert Person().with_ratings([(1, *first), (1, *second)]).ratings == [(1, *kept)]


@pytest.mark.parametrize("seed", range(3))
def test_batching_never_changes_the_outcome(seed):
    rng = random.Random(seed)
    rows = [tuple(map(rng.choice, ("ab", "xyz", [None, 1, 2], [None, 5, 6]))) for _ in range(30)]
    store_ratings(rows)
    at_once = stored()
    Rater.objects.all().delete()
    for row in rows:
        store_ratings([row])
    assert stored() == at_once


EARLIER = [("u", "a", 1, None), ("u", "b", 1, None)]
LATER = [("u", "a", 1, None), ("u", "b", 2, None), ("u", "c", 3, None)]


def test_rows_are_counted_by_what_they_changed():
    store_ratings(EARLIER)
    assert store_ratings(LATER) == Counts(created=1, updated=1, unchanged=1)


def test_a_repeated_batch_changes_nothing():
    store_ratings(EARLIER)
    store_ratings(LATER)
    revision = str(Revision.load())
    assert store_ratings(LATER) == Counts(unchanged=3)
    assert str(Revision.load()) == revision


def test_ids_are_compared_exactly():
    names = ["007", "7", "7.0", "NA", "null", "a/b.c", "Ünï", "a", "A", " a", "%s", "'--", "\\N"]
    store_ratings((user, item, 3, None) for user, item in itertools.product(names, names))
    assert set(stored()) == set(itertools.product(names, names))
    assert Item.objects.count() == Rater.objects.count() == len(names)


def test_signing_up_as_42_does_not_yield_user_42(django_user_model):
    store_ratings([("42", "a", 5, None)])
    assert not Rater.objects.of(django_user_model.objects.create_user("42")).ratings.exists()


def test_a_batch_that_fails_stores_nothing(monkeypatch):
    merge, merged = staging.Batch.merge, []

    def fail_second(*args):
        merged.append(merge(*args))
        return 1 / 0 if len(stored()) == 5 else merged[-1]

    monkeypatch.setattr(staging.Batch, "merge", fail_second)
    with pytest.raises(ZeroDivisionError):
        store_ratings([("u", str(item), 3, None) for item in range(5)])
    assert merged and not stored()


@pytest.mark.parametrize(
    ("kept", "given", "reason"),
    [
        ((5, 10), (1, None), "a row with no time never replaces a dated rating"),
        ((5, 20), (1, 10), "there is a newer rating"),
    ],
)
def test_a_row_that_gives_way_is_counted_with_its_reason(kept, given, reason):
    store_ratings([("u", "a", *kept), ("u", "b", *kept)])
    counts = store_ratings([("u", "b", *kept), ("u", "a", *given)])
    (conflict,) = counts.conflicts
    assert str(counts) == "0 created, 0 updated, 1 unchanged, 1 not applied"
    assert (conflict.position, conflict.item) == (1, "a") and conflict.reason.startswith(reason)


def test_a_row_that_a_later_row_overrules_is_not_unchanged():
    counts = store_ratings([("u", "a", 5, None), ("u", "a", 1, None), ("u", "a", 1, None)])
    assert str(counts) == "1 created, 0 updated, 1 unchanged, 1 not applied"
    assert list(counts.not_applied) == ["a later row has the same user, item and time"]


def test_postgresql_does_not_go_on_taking_a_filled_table_for_empty(monkeypatch):
    monkeypatch.setattr(staging, "BATCH_ROWS", 1500)
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE ratings_rating")
        store_ratings((f"u{n % 50}", f"i{n // 50}", 3, None) for n in range(3000))
        if connection.vendor == "postgresql":
            cursor.execute("SELECT reltuples FROM pg_class WHERE relname = 'ratings_rating'")
            assert cursor.fetchone()[0] >= 1500
    assert len(stored()) == 3000


def test_postgresql_does_not_compile_the_statements_of_a_write():
    with changing(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SHOW jit")
            assert cursor.fetchone() == ("off",)
