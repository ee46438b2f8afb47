from datetime import timedelta

import numpy as np
import pytest
from django.core.management import CommandError
from django.utils import timezone

from ratings.models import Category, Item, Rater
from ratings.writing.catalogue import delete_items, store_items
from ratings.writing.categories import delete_categories, rename_category
from ratings.writing.erasure import erase_raters
from ratings.writing.opinions import store_ratings
from recommender import storage, tasks
from recommender.engine.ranking.filters import Query
from recommender.models import Chunk, Publication, Step, TrainingRun
from recommender.records import flatten
from recommender.serving.lists import recommend
from recommender.serving.people import Person
from recommender.training import runs, steps, versions
from tests import club
from tests.club import ids, person

pytestmark = pytest.mark.django_db
LONG_AGO = timezone.now() - timedelta(days=1)


@pytest.fixture
def tend(django_capture_on_commit_callbacks):
    def tick():
        with django_capture_on_commit_callbacks(execute=True):
            tasks.tend_training()
        return TrainingRun.objects.count()

    return tick


def finish(run):
    while step := run.steps.ready().first():
        runs.perform(step.pk)
    run.refresh_from_db()


def test_without_a_model_the_popular_list_answers():
    store_ratings([(f"u{n}", "hated", 1, None) for n in range(9)])
    store_ratings([(f"u{n}", "loved", 5, None) for n in range(3)] + [("u0", "liked", 4, None)])
    model, results = recommend(Person(), Query())
    assert (model, ids(results)) == (None, ["loved", "liked", "hated"])
    assert {result.source for result in results} == {"popular"}


@pytest.fixture
def overdue(rated, tend):
    """Beat has trained once, longer ago than the interval."""
    assert tend() == 1
    TrainingRun.objects.update(started_at=LONG_AGO)


def test_beat_does_not_retrain_on_unchanged_data(overdue, tend):
    store_items(club.ITEMS)
    store_ratings(club.simulate())
    assert tend() == 1


def test_beat_retrains_after_a_new_rating(overdue, tend):
    store_ratings([("new", "horror0", 5, None)])
    assert tend() == 2


def test_beat_waits_for_the_interval_before_retraining(overdue, tend):
    store_ratings([("new", "horror0", 5, None)])
    tend()
    store_items([{"external_id": "horror0", "categories": ["comedy"]}])
    assert tend() == 2
    TrainingRun.objects.update(started_at=LONG_AGO)
    assert tend() == 3
    assert recommend(Person(), Query()).model == TrainingRun.objects.first().pk


@pytest.fixture
def failed(trained, monkeypatch, manage):
    """A second run, in which one task always fails."""

    def learn_unless_comedy(step):
        if "comedy" in step.label:
            raise MemoryError("too funny")
        steps.learn(step)

    monkeypatch.setattr(steps, "SMALL_GROUP", 1)
    monkeypatch.setitem(steps.WORK, Step.Kind.LEARN, learn_unless_comedy)
    with pytest.raises(CommandError, match="Learn comedy: MemoryError: too funny"):
        manage("train")
    return TrainingRun.objects.first()


def test_a_task_that_fails_three_times_ends_the_run(failed):
    assert failed.steps.get(status="failed").attempts == 3
    assert not failed.chunks.exists()


def test_the_old_model_serves_after_a_failed_run(trained, failed):
    assert recommend(person(horror0=5), Query()).model == trained.pk


def test_starting_a_run_during_another_returns_that_one(rated):
    run = runs.start_run()
    assert runs.start_run() == run


def test_a_task_delivered_twice_does_its_work_once(rated):
    run = runs.start_run()
    while step := run.steps.ready().first():
        runs.perform(step.pk)
        assert runs.perform(step.pk) == []
    assert run.networks.count() == 3
    assert Publication.load().active == run


@pytest.fixture
def lost(rated):
    """A run's first step, claimed by a worker that has gone silent."""
    return Step.objects.claim(runs.start_run().steps.ready().get().pk)


def test_a_lost_worker_is_replaced_once_its_deadline_passes(lost, tend):
    tend()
    assert Publication.load().active is None

    Step.objects.update(deadline=LONG_AGO)
    tend()
    assert Publication.load().active == lost.run


def test_a_replaced_worker_cannot_store_its_result(lost, tend):
    Step.objects.update(deadline=LONG_AGO)
    tend()
    with pytest.raises(steps.SupersededError):
        steps.export(lost)


def test_a_run_survives_deletions_from_the_catalogue(rated):
    run = runs.start_run()
    runs.perform(run.steps.ready().get().pk)
    delete_items(Item.objects.filter(external_id="horror1"))
    delete_categories(Category.objects.filter(name="horror"))
    finish(run)

    offered = ids(recommend(person(horror0=5), Query(limit=100)).results)
    assert run.status == "done"
    assert len(offered) == 34 and "horror1" not in offered
    assert runs.is_stale()


@pytest.fixture(params=["flip", "cut", "lose", "format"])
def unreadable(request, trained, monkeypatch):
    damage = request.param
    chunk = trained.chunks.get(bundle=storage.MODEL)
    data = bytearray(chunk.data)
    data[len(data) // 2] ^= 0xFF
    chunk.data = {"flip": data, "cut": data[:1000], "lose": b"", "format": chunk.data}[damage]
    chunk.save()
    if damage == "format":
        monkeypatch.setattr(storage, "FORMAT", storage.FORMAT + 1)


def test_an_unreadable_model_gives_way_to_popular_items(unreadable):
    model, results = recommend(Person(), Query())
    assert model is None and len(results) == 10


def test_finding_a_model_unreadable_calls_for_a_retraining(unreadable):
    recommend(Person(), Query())
    assert runs.is_stale()


def test_a_roll_back_to_an_unreadable_model_ends(trained):
    newer = runs.train()
    versions.roll_back(trained.pk)
    trained.chunks.filter(bundle=storage.MODEL).update(data=b"")
    assert [recommend(Person(), Query()).model for _ in range(2)] == [None, newer.pk]
    assert runs.train().pk == recommend(Person(), Query()).model


def test_renaming_a_category_calls_for_a_retraining(trained):
    rename_category(Category.objects.get(name="horror"), "fright")
    assert runs.is_stale()


def test_saving_a_category_under_the_same_name_calls_for_no_retraining(trained):
    rename_category(Category.objects.get(name="horror"), "horror")
    assert not runs.is_stale()


def test_pruning_keeps_only_what_the_newest_models_need(rated):
    numbers = [runs.train().pk for _ in range(versions.KEPT_MODELS + 2)]
    assert set(Chunk.objects.values_list("run", flat=True)) == {numbers[0], *numbers[2:]}
    kept = set(Chunk.objects.values_list("bundle", flat=True))
    assert kept == {"content", "model", "network-0", "network-1", "network-2"}
    assert storage.load_network(numbers[-1], 0).member_links is None


def test_a_deleted_person_is_in_nothing_stored_once_the_next_run_publishes(trained):
    moment = 1234567890.123456
    store_ratings([("leaver", "horror0", 5, moment)])

    def is_stored():
        return any(np.float64(moment).tobytes() in bytes(c.data) for c in Chunk.objects.all())

    run = runs.start_run()
    runs.perform(run.steps.ready().get().pk)
    assert is_stored()
    erase_raters(Rater.objects.filter(external_id="leaver"))
    finish(run)
    assert not is_stored() and runs.is_stale()


def test_a_memory_mapped_model_equals_one_in_memory(trained, monkeypatch):
    read = flatten(storage.load(trained.pk, storage.MODEL, storage.Version))
    monkeypatch.setattr(storage, "MAPPED_BYTES", 1000)
    mapped = flatten(storage.load(trained.pk, storage.MODEL, storage.Version))
    assert isinstance(mapped["model.scorer.weights"].base, np.memmap)
    np.testing.assert_equal(mapped, read)


def test_a_full_temporary_folder_neither_stops_a_model_nor_ends_a_roll_back(trained, monkeypatch):
    runs.train()
    expected = recommend(person(horror0=5), Query()).results
    versions.roll_back(trained.pk)
    monkeypatch.setattr(storage, "MAPPED_BYTES", 1000)
    monkeypatch.setattr("tempfile.TemporaryFile", lambda: open("/dev/full", "r+b", 0))  # noqa: PTH123, SIM115
    assert recommend(person(horror0=5), Query()) == (trained.pk, expected)
    assert Publication.load().pinned and not runs.is_stale()


def test_a_lost_model_is_replaced_even_if_automatic_runs_are_off(trained, tend):
    Publication.objects.update(automatic=False)
    TrainingRun.objects.update(started_at=LONG_AGO)
    trained.chunks.update(data=b"")
    assert tend() == 1 and recommend(Person(), Query()).model is None
    assert tend() == 2


def test_a_restore_during_train_is_named_as_the_cause(rated, monkeypatch, manage, caplog):
    def restore_then_learn(step):
        TrainingRun.objects.all().delete()
        steps.learn(step)

    monkeypatch.setitem(steps.WORK, Step.Kind.LEARN, restore_then_learn)
    with pytest.raises(CommandError, match="restored during this run"):
        manage("train")
    assert "Traceback" not in caplog.text


def test_unrated_items_add_little_to_a_model(trained):
    store_items({"external_id": f"unrated{n}"} for n in range(2000))
    before, after = (
        len(run.chunks.get(bundle=storage.MODEL).data) for run in (trained, runs.train())
    )
    assert after - before < 2000 * 200
