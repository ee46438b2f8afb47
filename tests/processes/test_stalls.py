"""Servers and jobs that hang, rather than fail."""

import signal
import sqlite3
import urllib.error
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests import club
from tests.sites import MANAGE, wait_for

HANGING_SETTINGS = """
import ctypes, pathlib
from celery.signals import worker_init
from recsite.settings import *

@worker_init.connect(weak=False)
def hang_the_first_export(**kwargs):
    from recommender.training import steps

    def export(step):
        if step.attempts == 1:
            {hang}
        steps.export(step)

    steps.WORK["export"] = export
"""


@pytest.mark.parametrize(
    "hang",
    ["while True: pass", "ctypes.PyDLL(None).sigwait(b'\\0' * 128, b'1234')"],
    ids=["in Python", "in C, holding the GIL"],
)
def test_a_step_that_hangs_is_ended_and_tried_again(site, hang):
    site.prepare(club.simulate())
    site.manage("train")  # which compiles
    (site.folder / "hanging.py").write_text(HANGING_SETTINGS.format(hang=hang))
    site.env |= {"DJANGO_SETTINGS_MODULE": "hanging", "PYTHONPATH": str(site.folder)}
    site.env["RECSITE_JOB_SECONDS"] = "6"
    site.up()
    site.api("training-runs/", {})
    wait_for(lambda: "imit" in site.log.read_text())
    site.sql("UPDATE recommender_step SET deadline = '2000-01-01' WHERE attempts = 1")
    wait_for(lambda: site.api("popular/")["model"] == 2)


def test_a_redis_that_hangs_delays_a_run_but_no_request(production, redis):
    production.prepare(club.simulate())
    production.run("web")
    production.run("worker")
    production.api("training-runs/", {})
    wait_for(lambda: production.api("popular/")["model"])
    redis.process.send_signal(signal.SIGSTOP)
    assert production.api("training-runs/", {})["status"] == "running"
    production.sql("UPDATE recsite_apikey SET rate_limit = 2")
    with pytest.raises(urllib.error.HTTPError, match="429"):
        for _ in range(5):
            production.api("popular/")
    assert "Rate limits are counted per server" in production.log.read_text()
    redis.process.send_signal(signal.SIGCONT)
    production.sql("UPDATE recommender_step SET deadline = '2000-01-01'")
    production.run("beat")
    wait_for(lambda: production.sql("SELECT active_id FROM recommender_publication") == [(2,)])


def test_writers_that_wait_for_sqlite_leave_readers_alone(site):
    site.prepare(club.simulate())
    site.run("web")
    site.api("popular/")
    with (
        ThreadPoolExecutor(16) as pool,
        closing(sqlite3.connect(site.folder / "data/recsite.sqlite3")) as blocker,
    ):
        blocker.execute("BEGIN IMMEDIATE")
        rows = [{"user": n, "item": "horror0"} for n in range(16)]
        writes = [pool.submit(site.api, "ratings/", row) for row in rows]
        for _ in range(30):
            assert site.call("/healthz") and site.api("recommendations/?user=member0")["results"]
        assert not any(write.done() for write in writes)
    assert [write.result()["user"] for write in writes] == [str(n) for n in range(16)]


def test_a_writer_gets_in_while_a_large_import_stores(either):
    either.prepare(club.simulate())
    either.run("web")
    path = either.folder / "items.csv"
    path.write_text("".join(f"i{n},Item {n},Category {n % 50}\n" for n in range(30_000)))
    process = either.start(MANAGE, "import_items", path)
    wait_for(lambda: either.api("items/?limit=1")["count"] > 36)
    either.api("ratings/", {"user": "live", "item": "horror0"})
    assert either.api("items/?limit=1")["count"] < 30_036
    assert process.wait() == 0 and either.api("items/?limit=1")["count"] == 30_036
