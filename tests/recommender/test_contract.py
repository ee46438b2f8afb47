"""What every engine must do, through the site's own training and serving."""

import numpy as np
import pytest

from ratings.models import Category, Item, Rater
from ratings.writing.catalogue import store_items
from ratings.writing.opinions import rate, store_ratings
from recommender import storage
from recommender.engine.ranking.filters import Query
from recommender.engine.settings import ENGINES
from recommender.records import flatten
from recommender.serving.lists import recommend
from recommender.serving.people import Person
from recommender.training.runs import train
from tests.club import ids, key, person

pytestmark = pytest.mark.django_db


@pytest.fixture(params=ENGINES, autouse=True)
def engine(request, settings):
    settings.RECSITE_ENGINE = request.param


def recommend_to_a_horror_fan():
    return recommend(person(horror0=5, horror1=5, horror2=5), Query(limit=5))


def test_a_fan_is_offered_more_of_the_same(trained):
    model, results = recommend_to_a_horror_fan()
    assert model == trained.pk
    assert all(item.startswith("horror") for item in ids(results))
    assert {result.source for result in results} == {"network"}


def test_the_reasons_are_items_that_the_person_liked(trained):
    results = recommend_to_a_horror_fan().results
    reasons = {reason.item.external_id for result in results for reason in result.because}
    assert reasons and reasons <= {"horror0", "horror1", "horror2"}


def test_a_new_rating_changes_the_very_next_list(trained):
    rater = Rater.objects.create(external_id="new")
    assert {r.source for r in recommend(Person.load(rater.pk), Query()).results} == {"popular"}

    rate(rater=rater, item=Item.objects.get(external_id="western3"), value=5)

    offered = ids(recommend(Person.load(rater.pk), Query(limit=5)).results)
    assert all(item.startswith("western") for item in offered)
    assert "western3" not in offered


def test_pages_cover_every_eligible_item_once_with_falling_scores(trained):
    store_items([{"external_id": "brand-new", "categories": ["comedy"]}])
    someone = person(horror0=5, comedy1=4, western2=1)
    pages = [recommend(someone, Query(limit=7, offset=n)).results for n in range(0, 42, 7)]
    results = [result for page in pages for result in page]

    everything = set(Item.objects.values_list("external_id", flat=True))
    assert sorted(ids(results)) == sorted(everything - {"horror0", "comedy1", "western2"})
    assert ids(results) == ids(recommend(someone, Query(limit=100)).results)
    assert np.all(np.diff([result.score for result in results]) <= 0)


def test_filters_leave_exactly_the_eligible_items(trained):
    store_items([{"external_id": "comedy0", "hidden": True}])
    query = Query(
        50, category_ids=Category.objects.ids_of(["comedy"]), excluded_ids=[key("comedy1")]
    )
    offered = ids(recommend(person(horror0=5, comedy2=3), query).results)
    assert sorted(offered) == sorted(f"comedy{n}" for n in range(3, 12))


def test_the_same_data_gives_the_same_model(trained):
    first, second = (
        flatten(storage.load(run.pk, storage.MODEL, storage.Version)) for run in (trained, train())
    )
    np.testing.assert_equal(first, second)


@pytest.mark.parametrize(
    ("items", "ratings", "offered"),
    [
        ([], [], []),
        ([{"external_id": "a", "categories": ["alone"]}], [], ["a"]),
        ([{"external_id": "a", "categories": ["alone"]}], [("u", "a", 5, None)], ["a"]),
        ([{"external_id": "unrated"}], [(u, "a", None, 1e9) for u in "uvw"], ["a", "unrated"]),
    ],
    ids=["empty site", "no ratings", "one-item category", "unrated item"],
)
def test_the_smallest_sites_train(items, ratings, offered):
    store_items(items)
    store_ratings(ratings)
    run = train()
    assert (run.status, run.error) == ("done", "")
    assert ids(recommend(Person(), Query()).results) == offered
