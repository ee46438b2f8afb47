"""Lists are recorded by a real server, without waiting for the database."""

import sqlite3
from contextlib import closing

from tests import club
from tests.sites import wait_for

LIST = "recommendations/?placement=home:+top+picks&user=new"


def test_a_list_is_served_while_another_process_writes_and_stored_afterwards(site):
    site.prepare(club.simulate())
    site.run("web")
    site.api("popular/")  # a new site stores its default options at its first request
    with closing(sqlite3.connect(site.folder / "data/recsite.sqlite3")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        served = [(site.api(LIST)["list"],) for _ in range(3)]
    wait_for(lambda: site.sql("SELECT id FROM placements_servedlist ORDER BY id") == served)


def test_a_server_that_is_stopped_stores_its_last_lists(either):
    either.prepare(club.simulate())
    web = either.run("web")
    served = either.api(LIST)["list"]
    web.terminate()
    web.wait()
    assert either.sql("SELECT id FROM placements_servedlist") == [(served,)]
