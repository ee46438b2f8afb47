"""A run takes over an earlier one's validation and content, for as long as those hold."""

from datetime import timedelta

import pytest
from django.utils import timezone

from ratings.writing.catalogue import store_items
from ratings.writing.opinions import store_ratings
from recommender import storage
from recommender.engine.ranking.filters import Query
from recommender.models import Chunk, TrainingRun
from recommender.serving import snapshot
from recommender.serving.lists import list_similar, recommend
from recommender.serving.people import Person
from recommender.training import versions
from recommender.training.runs import train
from tests import club
from tests.club import ids, key, person


@pytest.fixture
def first(db):
    """A run on a site that is large enough to validate on."""
    store_items([*club.ITEMS, {"external_id": "x", "title": "Red kite", "creator": "Ida Lund"}])
    store_items([{"external_id": "y", "title": "Blue heron", "creator": "Ida Lund"}])
    store_ratings(club.simulate(200))
    return train()


def name_sources(run):
    return run.validated_in, run.compared_in


def test_a_small_change_reuses_the_validation_and_the_content(first):
    store_ratings([("new", "horror0", 5, None)])
    run = train()
    assert name_sources(run) == (first, first)
    assert (run.blend, run.settings, run.ndcg) == (first.blend, first.settings, first.ndcg)


def test_a_run_that_reuses_still_learns_from_the_new_ratings(first):
    store_ratings((f"new{n}", item, 5, None) for n in range(3) for item in ("x", "western1"))
    assert train().validated_in == first
    results = list_similar([key("x")], Person(), Query(100)).results
    assert {r.item.external_id: r.source for r in results}["western1"] == "network"


def test_an_edited_item_is_compared_anew(first):
    store_items([{"external_id": "y", "title": "Blue kite"}])
    run = train()
    assert run.compared_in == run


def test_a_text_attributes_new_value_is_compared_anew(first):
    store_items([{"external_id": "y", "attributes": {"fabric": "cotton"}}])
    train()
    store_items([{"external_id": "y", "attributes": {"fabric": "silk"}}])
    run = train()
    assert run.compared_in == run


def test_a_new_price_leaves_the_content_as_it_is(first):
    store_items([{"external_id": "y", "attributes": {"price": 3}}])
    assert train().compared_in == first


def test_small_changes_add_up_to_a_new_validation(first):
    store_ratings(club.simulate(212))
    second = train()
    store_ratings(club.simulate(226))
    third = train()
    assert (name_sources(second), name_sources(third)) == ((first, first), (third, third))


def test_other_values_on_the_same_rows_call_for_a_new_validation(first):
    store_ratings((user, item, 5, time) for user, item, _, time in club.simulate(200))
    run = train()
    assert run.rating_count == first.rating_count and run.validated_in == run


def test_nothing_is_reused_after_a_day(first):
    TrainingRun.objects.update(started_at=timezone.now() - timedelta(hours=25))
    run = train()
    assert name_sources(run) == (run, run)


def test_another_engine_is_validated_for_itself(first):
    run = train("discrete")
    assert name_sources(run) == (run, first)


def test_a_full_run_reuses_nothing(first, manage):
    manage("train", "--full")
    run = TrainingRun.objects.first()
    assert name_sources(run) == (run, run)


def test_content_outlives_the_run_that_made_it(first, monkeypatch):
    monkeypatch.setattr(versions, "KEPT_MODELS", 1)
    monkeypatch.setattr(versions, "KEPT_RUNS", 0)
    *_, last = (train() for _ in range(3))
    assert list(TrainingRun.objects.all()) == [last, first]
    assert ids(recommend(person(x=5), Query(1)).results) == ["y"]


def test_content_that_no_kept_model_uses_is_dropped(first, monkeypatch):
    monkeypatch.setattr(versions, "KEPT_MODELS", 1)
    run = train(is_full=True)
    assert set(Chunk.objects.values_list("run", flat=True)) == {run.pk}


def test_damaged_content_is_made_again(first):
    first.chunks.filter(bundle=storage.CONTENT).update(data=b"")
    run = train()
    assert recommend(person(x=5), Query(1)).model == run.pk == run.compared_in_id


def test_a_new_model_of_the_same_items_reloads_neither_content_nor_catalogue(first):
    before = snapshot.current_snapshot()
    run = train()
    after = snapshot.current_snapshot()
    assert after.number == run.pk
    assert after.catalogue is before.catalogue
    assert after.model.similarity is before.model.similarity


def test_a_roll_back_serves_the_content_of_its_own_time(first):
    before = recommend(person(x=5), Query()).results
    store_items([{"external_id": "y", "creator": "Lee Park"}])
    train()
    recommend(person(x=5), Query())
    store_items([{"external_id": "y", "creator": "Ida Lund"}])
    versions.roll_back(first.pk)
    assert recommend(person(x=5), Query()).results == before
