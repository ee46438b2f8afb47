"""Real processes, killed and cut off at bad moments."""

import itertools
import signal
import urllib.error
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from subprocess import TimeoutExpired

import psycopg
import pytest

from recsite.demo.simulation import FILMS, simulate_ratings
from tests import club
from tests.sites import MANAGE, wait_for

SEND_EVERY_STEP_TWICE = """
from recommender.tasks import perform_step
for step in list(Step.objects.all()) * 2:
    perform_step.delay(step.pk)
"""
UPLOAD = """
from django.core.files import File
from ratings.tasks import request_import
request_import(File(open({path!r}, "rb"), "big.csv"), "ratings", User.objects.create(), {{}})
"""


def shell(site, code):
    site.manage("shell", "-c", code)


def count(site, rows):
    return site.sql(f"SELECT count(*) FROM {rows}")[0][0]


def wait_for_run(site, number):
    return wait_for(
        lambda: (r := site.api(f"training-runs/{number}/"))["status"] != "running" and r
    )


def write_rows(site, rows):
    path = site.folder / "big.csv"
    path.write_text("".join(f"u{n // 50},i{n * 7 % 3001},{n % 5 + 1}\n" for n in range(rows)))
    return path


def test_a_worker_killed_while_training_is_replaced_and_publishes_once(either):
    either.prepare(simulate_ratings())
    either.manage("import_items", FILMS)
    either.run("web")
    worker = either.run("worker")
    either.api("training-runs/", {})
    wait_for(lambda: count(either, "recommender_step WHERE kind = 'tune' AND status = 'running'"))
    either.kill(worker)
    assert either.api("recommendations/?user=simulated-1")["model"] is None

    either.sql("UPDATE recommender_step SET deadline = '2000-01-01'")  # to spare the wait
    either.run("worker")
    either.run("beat")

    def whole_model():
        answer = either.api("recommendations/?user=simulated-1")
        assert {r["source"] == "network" for r in answer["results"]} == {bool(answer["model"])}
        return answer["model"]

    assert wait_for(whole_model) == count(either, "recommender_trainingrun") == 1
    assert count(either, "recommender_storednetwork") == 17


@pytest.mark.parametrize("moment", ["lines_read > 0", "report <> ''"], ids=["reading", "storing"])
def test_a_worker_killed_while_importing_is_replaced_and_leaves_no_file(either, moment):
    either.prepare([("u", "i", 3)])
    either.sql("INSERT INTO recommender_publication VALUES (1, false, false, 5, NULL)")
    (temporary := either.folder / "temporary").mkdir()
    either.env["TMPDIR"] = str(temporary)
    worker = either.run("worker")
    shell(either, UPLOAD.format(path=str(write_rows(either, 300_000))))
    wait_for(lambda: count(either, f"ratings_upload WHERE {moment}"))
    either.kill(worker)
    assert not [path for path in temporary.rglob("*") if path.is_file()]
    assert (count(either, "ratings_rating") == 1) == (moment == "lines_read > 0")
    either.sql("UPDATE ratings_upload SET deadline = '2000-01-01'")
    either.run("worker")
    either.run("beat")
    wait_for(lambda: count(either, "ratings_upload WHERE status = 'done' AND attempts = 2"))
    assert count(either, "ratings_rating") == 300_001


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_command_spares_the_earlier_file_and_leaves_no_draft(production, stop):
    production.prepare([("u", "i", 3)])
    target = production.folder / "out/earlier"
    target.parent.mkdir()
    target.write_text("earlier")
    for command in (["backup"], ["export_ratings", "--output"], ["recommend", "--all", "--output"]):
        with psycopg.connect(production.env["DATABASE_URL"]) as blocker:
            blocker.execute("LOCK ratings_rating")
            process = production.start(MANAGE, *command, target)
            wait_for(lambda: count(production, "pg_locks WHERE NOT granted"))
            assert len(list(target.parent.iterdir())) == 2
            process.send_signal(stop)
            assert process.wait(20) == 128 + stop

        assert [path.read_text() for path in target.parent.iterdir()] == ["earlier"]
    assert "Traceback" not in production.log.read_text()


def test_every_acknowledged_rating_survives_killing_the_web_server(either):
    either.prepare([("u", "i", 3)])
    web, acknowledged = either.run("web", "--processes", 2), []

    def write(writer):
        with suppress(OSError, HTTPException):
            for n in range(100_000):
                acknowledged.append(
                    either.api("ratings/", {"user": f"{writer}-{n}", "item": "i"})["user"]
                )

    with ThreadPoolExecutor() as pool:
        writers = pool.map(write, range(4))
        wait_for(lambda: len(acknowledged) > 200)
        either.kill(web)
        list(writers)

    stored = either.sql(
        "SELECT external_id FROM ratings_rating, ratings_rater r WHERE rater_id = r.id"
    )
    assert set(acknowledged) <= {user for (user,) in stored}


def test_the_site_rides_out_redis_and_the_database_going_down(production, redis, postgres):
    site = production
    site.prepare(club.simulate())
    site.manage("train")
    processes = [site.run(name) for name in ("web", "worker", "beat")]
    with psycopg.connect(postgres.url) as blocker:  # so that Redis goes while a task is running
        blocker.execute("LOCK recommender_publication IN EXCLUSIVE MODE")
        number = site.api("training-runs/", {})["id"]
        wait_for(lambda: count(site, "recommender_step WHERE kind = 'publish' AND attempts > 0"))
        redis.close()
    assert wait_for_run(site, number)["status"] == "done"

    site.api("ratings/", {"user": "new", "item": "comedy0", "rating": 5})
    assert "comedy" in site.api("recommendations/?user=new")["results"][0]["item"]
    number = site.api("training-runs/", {})["id"]
    assert site.call("/readyz")["status"] == "ok"
    site.sql("UPDATE recommender_step SET deadline = '2000-01-01'")
    redis.start()
    assert wait_for_run(site, number)["status"] == "done"

    postgres.stop()
    for path in ("/readyz", "/api/v1/popular/"):
        with pytest.raises(urllib.error.HTTPError, match="503"):
            site.call(path, key=site.key)
    assert site.call("/healthz")
    postgres.start()
    assert wait_for_run(site, site.api("training-runs/", {})["id"])["status"] == "done"
    assert [process.poll() for process in processes] == [None] * 3


def test_duplicate_requests_and_tasks_and_deletions_during_a_run(either):
    either.prepare(simulate_ratings(raters=80))
    either.manage("import_items", FILMS)
    either.run("web", "--processes", 2)
    with ThreadPoolExecutor() as pool:
        (number,) = {
            run["id"] for run in pool.map(either.api, ["training-runs/"] * 6, itertools.repeat({}))
        }
    shell(either, "from recommender.training import runs; runs.perform(Step.objects.ready()[0].pk)")
    either.api("items/toy-story/", method="DELETE")
    either.api("categories/Horror/", method="DELETE")
    shell(
        either,
        SEND_EVERY_STEP_TWICE,
    )
    workers = [either.run("worker") for _ in range(2)]

    assert wait_for_run(either, number)["status"] == "done"
    offered = either.api("recommendations/?user=simulated-1&include_seen=true&limit=1000")[
        "results"
    ]
    assert len(offered) == count(either, "ratings_item")
    assert wait_for(lambda: either.log.read_text().count("<Step: Publish> took")) == 1
    assert "Traceback" not in either.log.read_text() and all(w.poll() is None for w in workers)


def test_a_task_that_always_fails_and_a_corrupt_model(production):
    site = production
    site.prepare(simulate_ratings(raters=80))
    site.manage("import_items", FILMS)
    site.manage("train")
    site.sql(
        "ALTER TABLE recommender_chunk ADD CONSTRAINT jinx CHECK (bundle <> 'network-0') NOT VALID"
    )
    web, _ = site.run("web"), site.run("worker")

    failed = wait_for_run(site, site.api("training-runs/", {})["id"])
    assert (
        failed["status"] == "failed"
        and "Learn Action" in failed["error"]
        and "jinx" in failed["error"]
    )
    assert site.api("popular/")["model"] == 1

    site.sql("ALTER TABLE recommender_chunk DROP CONSTRAINT jinx")
    site.sql("UPDATE recommender_chunk SET data = substring(data from 100) WHERE bundle = 'model'")
    site.sql("UPDATE recommender_trainingrun SET started_at = '2000-01-01'")
    site.kill(web)
    site.run("web")
    answer = site.api("recommendations/?user=simulated-1")
    assert answer["model"] is None and len(answer["results"]) == 10
    site.run("beat")
    assert wait_for(lambda: site.api("popular/")["model"]) == 3


def test_on_sqlite_people_go_on_rating_during_a_large_import_a_backup_and_training(site):
    site.prepare(club.simulate())
    site.run("web")
    commands = [
        ["import_ratings", write_rows(site, 1_000_000)],
        ["backup", site.folder / "b"],
        ["train"],
    ]
    numbers = itertools.count()
    for command in commands:
        process = site.start(MANAGE, *command)
        while process.poll() is None:
            site.api("ratings/", {"user": f"live{next(numbers)}", "item": "horror0", "rating": 4})
            with suppress(TimeoutExpired):
                process.wait(0.05)
        assert process.returncode == 0

    assert count(site, "ratings_rating") == 720 + 1_000_000 + next(numbers)
    assert "locked" not in site.log.read_text()
