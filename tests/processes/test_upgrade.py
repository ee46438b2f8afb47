"""What a released version stored opens whole. `releases/format-1` was written by commit 561a903."""

import csv
import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.sites import wait_for

RELEASES = sorted((Path(__file__).parent / "releases").glob("format-*"))
DESCRIBE_ACCOUNT = """
from django.contrib.admin.models import LogEntry
member = User.objects.get()
print(member.email, member.check_password("correct horse"), member.get_all_permissions())
options = SiteOptions.load()
print(member.rater, options.name, options.uploads_add_items, Publication.load().interval)
print(list(ApiKey.objects.order_by("pk").values_list("name", "revoked")))
print(LogEntry.objects.get().object_repr)
"""


def load_database(site, release):
    if url := site.env["DATABASE_URL"]:
        with psycopg.connect(url) as database:
            database.execute(gzip.decompress((release / "postgresql.sql.gz").read_bytes()))
    else:
        (site.folder / "data").mkdir()
        with closing(sqlite3.connect(site.folder / "data/recsite.sqlite3")) as database:
            database.executescript(
                gzip.decompress((release / "sqlite.sql.gz").read_bytes()).decode()
            )
    site.manage("migrate")


def assert_whole(site, release):
    """An export may gain columns, but holds every row that the release's own export did."""
    for kind in ("items", "ratings"):
        site.manage(f"export_{kind}", "--output", site.folder / kind)
        expected, found = read_csv(release / f"{kind}.csv"), read_csv(site.folder / kind)
        assert sorted([row[name] for name in expected[0]] for row in found) == sorted(
            list(row.values()) for row in expected
        )
    site.manage("export_events", "--output", site.folder / "events")
    purchases = [row for row in read_csv(release / "ratings.csv") if not row["rating"]]
    assert purchases and sorted(map(describe_pair, purchases)) == sorted(
        map(describe_pair, read_csv(site.folder / "events"))
    )
    assert site.manage("shell", "-v0", "-c", DESCRIBE_ACCOUNT).stdout.splitlines() == [
        "m@example.com True {'ratings.change_item'}",
        "member-1 Club True 9",
        "[('shop', False), ('old', True)]",
        "Title 0",
    ]
    site.key = "rs_test"
    site.run("web")
    assert site.api("dismissals/")["results"] == [{"user": "member-1", "item": "i3"}]
    site.api("ratings/?unknown_items=create", {"user": "new", "item": "new"})


def describe_pair(row):
    return row["user"], row["item"], row["timestamp"]


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_released_database_opens_whole_and_carries_on(either, release):
    load_database(either, release)
    assert_whole(either, release)
    ((rejections,),) = either.sql("SELECT rejections FROM ratings_upload WHERE kind = 'history'")
    assert "outside the scale" in str(rejections) and "secret" not in str(rejections)
    either.sql("UPDATE ratings_upload SET deadline = '2000-01-01'")  # whatever today's date is
    either.sql("UPDATE recommender_trainingrun SET started_at = '2000-01-01'")
    either.run("worker")
    either.run("beat")
    wait_for(lambda: either.api("ratings/?user=late")["count"])  # the upload that was waiting
    assert wait_for(lambda: either.api("popular/")["model"]) == 2


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_released_backup_opens_whole(either, release):
    either.manage("migrate")
    either.manage("restore", release / "backup.zip")
    assert_whole(either, release)
    assert "Published" in either.manage("train").stdout
