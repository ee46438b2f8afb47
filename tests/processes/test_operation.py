import json
import re
import sqlite3
import subprocess
import sys
import urllib.error
import zipfile
from contextlib import closing
from http.client import HTTPConnection

import pytest

from tests import club
from tests.sites import MANAGE, wait_for

PREPARE_AT_ONCE = """
import kombu.transport.sqlalchemy
from multiprocessing import get_context
from recsite.celery import prepare_broker, settings
Process = get_context("fork").Process
for _ in range(5):
    settings.BROKER_FILE.unlink()
    rivals = [Process(target=prepare_broker) for _ in range(4)]
    for action in (Process.start, Process.join):
        list(map(action, rivals))
    assert not any(rival.exitcode for rival in rivals)
"""
FILL = """
from ratings.writing.catalogue import store_items
store_items([{"external_id": "a\\tb\\\\N", "title": "Ünï", "categories": ["c"], "aliases": ["x"]}])
store_items([{"external_id": "b", "position": 1.5, "attributes": {"é\\t": ["x", "y"]}}])
group = Group.objects.create(name="editors")
group.permissions.add(Permission.objects.get(codename="change_item"))
user = User.objects.create_user("editor", password="correct horse")
user.groups.add(group)
Rater.objects.of(user).dismissals.create(item=Item.objects.first())
Event.objects.create(item=Item.objects.first(), type="purchase", order="1", is_cancelled=True)
strip = Placement.objects.create(name="strip", held_back_percent=10, started_at=1e9 / 3)
strip.lists.create(id="a", timestamp=1.5, item_ids=[1, 2], is_first_page=True, is_held_back=False)
strip.totals.create(day="2024-02-29", lists=3, revenue=0.1)
from recsite.groups.models import Group as Club
member = Club.objects.create(name="club").members.create(account=user)
member.votes.create(item=Item.objects.first())
Invitation.objects.create(name="Ann"); Suggestion.objects.create(title="Mort", account=user)
Scale(step=0.5).save(); SiteOptions(name="Club").save(); Publication(interval=9).save()
"""
DESCRIBE = """
from django.core import serializers
user = User.objects.get(username="editor")
print(user.check_password("correct horse"), user.get_all_permissions(), Publication.load().interval)
catalogue, opinions = (Item, Alias, Category), (Rater, Rating, Event, Dismissal)
others = Placement, ServedList, DailyTotal, Member, Vote, Invitation, Suggestion
for model in (User, *catalogue, *opinions, *others, Scale, SiteOptions, ApiKey):
    print(list(model.objects.order_by("pk").values()))
print(list(Item.categories.through.objects.values()))
"""


def test_a_backup_moves_from_sqlite_to_postgresql_and_back(site, production, tmp_path):
    site.prepare(club.simulate())
    site.manage("shell", "-c", FILL)
    site.manage("train")
    expected, file = site.manage("shell", "-c", DESCRIBE).stdout, tmp_path / "backup.zip"
    assert "True {'ratings.change_item'} 9" in expected
    production.manage("migrate")
    schema = site.sql("SELECT sql FROM sqlite_master ORDER BY name")

    for source, target in ((site, production), (production, site)):
        source.manage("backup", file)
        target.manage("restore", file, *(["--force"] if target is site else []))
        assert target.manage("shell", "-c", DESCRIBE).stdout == expected
    assert site.sql("SELECT sql FROM sqlite_master ORDER BY name") == schema

    production.key = site.key
    production.run("web")
    production.api("ratings/?unknown_items=create", {"user": "new", "item": "new"})
    assert "Published" in production.manage("train").stdout


def test_a_backup_spares_the_database_and_is_private_when_redirected(site, tmp_path):
    site.prepare([("u", "i", 3)])
    done = site.manage("backup", site.folder / "data/recsite.sqlite3", check=False)
    assert "overwrite" in done.stderr and site.sql("SELECT value FROM ratings_rating") == [(3,)]

    path = tmp_path / "site.zip"
    with path.open("wb") as file:
        command = [sys.executable, MANAGE, "backup", "/dev/stdout"]
        subprocess.run(command, env=site.env, stdout=file, check=True)
    assert path.stat().st_mode & 0o077 == 0 and zipfile.ZipFile(path).testzip() is None


def test_a_value_that_postgresql_cannot_hold_is_reported(site, production, tmp_path):
    site.prepare([("u", "i", 3)])
    site.sql("UPDATE recsite_apikey SET rate_limit = 9999999999")
    site.manage("backup", tmp_path / "site.zip")
    production.manage("migrate")
    done = production.manage("restore", tmp_path / "site.zip", check=False)
    assert "rate_limit" in done.stderr and "Traceback" not in done.stderr


def test_restore_refuses_data_a_newer_format_and_damage(either, tmp_path):
    either.prepare(club.simulate())
    good = tmp_path / "good"
    either.manage("backup", good)
    assert good.stat().st_mode & 0o077 == 0

    def alter(entry, change):
        path = tmp_path / entry
        with zipfile.ZipFile(good) as source, zipfile.ZipFile(path, "w") as archive:
            for name in source.namelist():
                data = source.read(name)
                archive.writestr(name, change(data) if name == entry else data)
        return [path, "--force"]

    for args, *phrases in [
        ([good], "--force"),
        (alter("manifest.json", lambda _: json.dumps({"format": 99})), "Upgrade"),
        (alter("ratings.rating.jsonl", lambda _: ""), "0 of its 720 rows", "Nothing changed"),
        (alter("ratings.rater.jsonl", lambda rows: rows.replace(b"[[", b"[[999")), "foreign key"),
    ]:
        done = either.manage("restore", *args, check=False)
        assert done.returncode and "Traceback" not in done.stderr
        assert all(phrase in done.stderr for phrase in phrases), done.stderr
        assert either.sql("SELECT count(*) FROM ratings_rating") == [(720,)]
        rows = "ratings_rating JOIN ratings_rater ON ratings_rater.id = rater_id"
        assert either.sql(f"SELECT count(*) FROM {rows}") == [(720,)]


def test_production_settings_pass_the_deploy_check_and_work_behind_a_proxy(production):
    production.env["RECSITE_URL"] = "https://recs.example.com"
    production.prepare(club.simulate())
    production.manage("check", "--deploy", "--fail-level=WARNING")
    production.run("web", "--processes", 2)

    def get(path, **headers):
        connection = HTTPConnection("127.0.0.1", production.port)
        connection.request("GET", path, headers={"Host": "recs.example.com"} | headers)
        return connection.getresponse()

    proxied = {"X-Forwarded-Proto": "https"}
    assert get("/").headers["Location"] == "https://recs.example.com/"
    assert get("/", Host="other.example", **proxied).status == 400
    for _ in range(8):
        page = get("/accounts/sign-in/", **proxied)
    assert "Secure" in page.headers["Set-Cookie"] and page.headers["Strict-Transport-Security"]
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]

    production.manage("train")
    assert get("/readyz", Host="10.1.2.3").status == 200 and get("/metrics").status == 401
    metrics = (
        get("/metrics", Authorization=f"Bearer {production.key}", Accept="text/plain")
        .read()
        .decode()
    )
    assert 'requests_total{method="GET",route="/accounts/sign-in/",status="200"} 8.0' in metrics
    assert 'recsite_jobs{kind="training",status="done"} 1.0' in metrics
    assert "recsite_model_age_seconds" in metrics and "recsite_request_seconds_bucket" in metrics


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("RECSITE_URL", "recs.example.com"),
        ("RECSITE_URL", "https://example.com/recs"),
        ("RECSITE_SECRET_KEY", "secret"),
        ("RECSITE_PROXY_COUNT", "yes"),
        ("RECSITE_ENGINE", "magic"),
        ("DATABASE_URL", "mysql://user:hunter2@host/name"),
        ("DATABASE_URL", "postgres://user:hunter2@127.0.0.1:{port}/name"),
        ("REDIS_URL", "localhost:6379"),
        ("REDIS_URL", "redis://localhost/0?ssl_cert_reqs=required"),
        ("REDIS_URL", "rediss://localhost/0?ssl_cert_reqs=yes"),
        ("RECSITE_JOB_SECONDS", "0"),
        ("EMAIL_URL", "mail.example.com"),
    ],
)
def test_misconfiguration_stops_start_up_and_names_the_variable(site, name, value):
    site.env[name] = value.format(port=site.port)
    for command in (["migrate"], ["start", "web"]):
        done = site.manage(*command, check=False)
        assert done.returncode and name in done.stderr
        assert not re.search("Traceback|hunter2", done.stderr)


def test_delivered_messages_are_pruned_from_the_embedded_broker(site):
    site.prepare(club.simulate())
    site.run("worker")
    site.manage("shell", "-c", "from recommender.tasks import *; request_run()")
    wait_for(lambda: "Model 1 is ready" in site.log.read_text())
    broker = sqlite3.connect(site.folder / "data/broker.sqlite3", timeout=60)
    assert broker.execute("SELECT count(*) FROM kombu_message").fetchone()[0] >= 5
    site.manage("shell", "-c", "from recsite.tasks import *; tidy_up()")
    assert broker.execute("SELECT count(*) FROM kombu_message WHERE NOT visible").fetchone() == (0,)


def test_the_embedded_broker_is_set_up_once_however_processes_start(site):
    folder = site.env["RECSITE_DATA_DIR"] = site.folder / "my%20site; é? #1"

    def list_queues():
        with closing(sqlite3.connect(folder / "broker.sqlite3")) as broker:
            return broker.execute("SELECT name FROM kombu_queue ORDER BY name").fetchall()

    site.manage("migrate")
    assert list_queues() == [("celery",), ("imports",)]
    site.manage("shell", "-c", PREPARE_AT_ONCE)
    assert list_queues() == [("celery",), ("imports",)]
    assert list(site.folder.iterdir()) == [folder]


def test_a_damaged_broker_is_named(site):
    site.manage("migrate")
    (site.folder / "data/broker.sqlite3").write_text("not a database" * 100)
    for command in (["migrate"], ["start", "worker"]):
        done = site.manage(*command, check=False)
        assert done.returncode and "Traceback" not in done.stderr
        assert "broker.sqlite3: file is not a database" in done.stderr


def test_up_copies_the_database_before_it_migrates(site):
    site.prepare(club.simulate())
    site.manage("migrate", "sessions", "zero")
    site.up()
    copy = sqlite3.connect(site.folder / "data/before-upgrade.sqlite3")
    assert copy.execute("SELECT count(*) FROM ratings_rating").fetchone() == (720,)


def test_a_streamed_body_is_read(site):
    site.prepare(club.simulate())
    site.run("web")
    connection = HTTPConnection("127.0.0.1", site.port)
    headers = {"Authorization": f"Bearer {site.key}", "Content-Type": "application/json"}
    connection.request("PATCH", "/api/v1/items/horror0/", iter([b'{"hidden"', b": true}"]), headers)
    assert json.load(connection.getresponse())["hidden"] is True


def test_web_processes_share_a_keys_rate_limit(production):
    production.prepare(club.simulate())
    production.sql("UPDATE recsite_apikey SET rate_limit = 4")
    production.run("web", "--processes", 2)
    with pytest.raises(urllib.error.HTTPError, match="429"):
        for _ in range(9):  # enough even if a new minute starts on the way
            production.api("popular/")
