"""Imports while the site goes on being used."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.core.files import File
from django.core.management import call_command
from django.db import connection

from ratings.importing import pipeline, uploads
from ratings.models import Item, Rating, Scale, Upload
from ratings.writing import staging, transactions
from ratings.writing.catalogue import store_items
from ratings.writing.erasure import erase_accounts
from ratings.writing.opinions import store_ratings
from tests.records import stored

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def tiny_turns(monkeypatch):
    """Two rows a turn."""
    for module, name, value in [
        (transactions, "TURN_SECONDS", 0),
        (transactions, "PAUSE_SECONDS", 0),
        (staging, "INLINE_ROWS", 1),
        (staging, "BATCH_ROWS", 2),
        (pipeline, "BATCH_ITEMS", 2),
    ]:
        monkeypatch.setattr(module, name, value)


def elsewhere(action):
    """Run it on another connection, and fail if it has to wait for this one."""

    def run():
        try:
            return action()
        finally:
            connection.close()

    return ThreadPoolExecutor().submit(run).result(timeout=10)


@pytest.fixture
def after_reading(monkeypatch):
    """Have something happen, once, between the reading of a file and its storing."""

    def arrange(action):
        store, pending = pipeline.store_item_records, [action]

        def interrupted(*args):
            while pending:
                elsewhere(pending.pop())
            store(*args)

        monkeypatch.setattr(pipeline, "store_item_records", interrupted)

    return arrange


def test_a_first_rating_during_an_import_keeps_its_scale(manage, write, after_reading):
    after_reading(lambda: store_ratings([("live", "a", 5, None)]))
    path = write("user,item,rating\nu,a,50\nu,b,bad\n")
    output = manage("import_ratings", path, "--scale=0:100", "--skip-invalid")
    assert str(Scale.load()) == "1 to 5"
    assert stored() == {("live", "a", 5, None), ("u", "a", 3, None)}
    assert "converted from 0 to 100" in output and "Skipped: 1." in output


def test_a_scale_set_during_an_import_does_not_change_its_meaning(manage, write, after_reading):
    after_reading(Scale.parse("0:100").save)
    manage("import_ratings", write("user,item,rating\nu,a,5\n"))
    assert stored() == {("u", "a", 100, None)}


def test_an_item_deleted_during_a_history_import_stays_deleted(owner, after_reading):
    store_items([{"external_id": id_, "aliases": [f"imdb:{id_}"]} for id_ in ("tt1", "tt2")])
    after_reading(Item.objects.filter(external_id="tt1").delete)
    file = File(io.BytesIO(b"Const,Your Rating\ntt1,10\ntt2,10\n"), "imdb.csv")
    uploads.perform(uploads.receive(file, "history", owner, {"add_items": False}).pk)
    assert Item.objects.get().external_id == Rating.objects.get().item.external_id == "tt2"
    assert "their items were deleted meanwhile: 1." in Upload.objects.get().report


@pytest.mark.parametrize(("command", "model"), [("import_items", Item), ("import_ratings", Rating)])
def test_others_write_between_the_turns_of_an_import(
    manage, write, tiny_turns, monkeypatch, command, model
):
    seen = []

    def let_others_in(batches):
        for turn in transactions.split_into_turns(batches):
            seen.append(elsewhere(model.objects.count))
            elsewhere(lambda: store_items([{"external_id": "0", "title": str(len(seen))}]))
            yield turn

    store_items([{"external_id": "0"}])
    monkeypatch.setattr(pipeline, "split_into_turns", let_others_in)
    output = manage(command, write("user,item\n" + "".join(f"u,{n}\n" for n in range(1, 7))))
    assert [count - seen[0] for count in seen] == [0, 2, 4] and "6 created" in output


def test_a_dry_run_of_many_turns_stores_nothing(manage, write, tiny_turns):
    path = write("user,item,rating\n" + "".join(f"u,{n},{n}\n" for n in range(7)))
    assert "7 created" in manage("import_ratings", path, "--dry-run", "--scale=0:10")
    assert not Item.objects.exists() and Scale.load().maximum == 5


@pytest.fixture
def interrupt(write, tiny_turns, monkeypatch):
    """Start importing six rows, stop after two, and return the file's path."""

    def stop_after_one_turn(batches):
        for turn in transactions.split_into_turns(batches):
            yield turn
            raise KeyboardInterrupt

    def run(stderr=None):
        path = write("user,item\n" + "".join(f"u,{n}\n" for n in range(6)))
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(pipeline, "split_into_turns", stop_after_one_turn)
            call_command("import_ratings", path, stderr=stderr)
        return path

    return run


def test_an_interrupted_import_says_to_run_it_again(interrupt):
    errors = io.StringIO()
    interrupt(stderr=errors)
    assert "Run this again" in errors.getvalue()


def test_an_interrupted_import_is_finished_by_repeating_it(manage, interrupt):
    path = interrupt()
    assert "4 created, 0 updated, 2 unchanged" in manage("import_ratings", path)


def test_a_file_that_was_only_partly_received_is_not_imported(owner, monkeypatch):
    monkeypatch.setattr(uploads, "CHUNK_BYTES", 14)
    file = File(io.BytesIO(b"user,item\nu,a\nu,b\n"), "a.csv")
    upload = uploads.receive(file, "ratings", owner, {})
    upload.chunks.last().delete()
    uploads.perform(upload.pk)
    assert "Upload it again" in Upload.objects.get(status="failed").error and not stored()


def test_a_dry_run_survives_repeats_that_fall_in_different_turns(manage, write, tiny_turns):
    path = write("user,item,rating\n" + "u,a,1\nu,a,2\nu,a,3\n")
    assert "1 created" in manage("import_ratings", path, "--dry-run")


def test_a_leaver_does_not_take_the_items_of_an_upload_under_way(owner, other, monkeypatch):
    store = pipeline.store_item_records

    def store_then_leave(*args):
        store(*args)
        erase_accounts(User.objects.filter(pk=other.pk))

    monkeypatch.setattr(pipeline, "store_item_records", store_then_leave)
    file = File(io.BytesIO(b"Const,Your Rating,Title\ntt1,10,Alien\n"), "imdb.csv")
    uploads.perform(uploads.receive(file, "history", owner, {"add_items": True}).pk)
    assert Rating.objects.get().item.title == "Alien"


def test_a_dry_run_counts_a_new_user_once_however_many_turns_name_them(manage, write, tiny_turns):
    path = write("user,item\n" + "".join(f"u,{n}\n" for n in range(6)))
    assert "New users: 1. New items: 6." in manage("import_ratings", path, "--dry-run")
