import re
import signal
import socket
import time
import urllib.error
from contextlib import suppress

import pytest

from tests import club
from tests.sites import MANAGE, wait_for


def test_a_real_worker_trains_and_the_web_process_picks_the_model_up(site):
    site.prepare(club.simulate())
    site.up()

    def answer_from_a_model():
        answer = site.api("recommendations/?user=member0")
        return answer if answer["model"] else None

    first = wait_for(answer_from_a_model)["results"][0]
    assert first["item"].startswith("horror") and first["source"] == "network"
    assert first["item"] in site.manage("recommend", "member0", "--limit=1").stdout


def test_the_demo_convinces_stops_cleanly_repeats_and_stays_apart(site):
    for stop in (signal.SIGINT, signal.SIGHUP):
        process = site.up("--demo")
        process.send_signal(stop)
        assert process.wait(20) == 0
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", site.port))
    assert len(re.findall(r"with the password \S{16}", site.log.read_text())) == 1
    assert "ERROR" not in site.log.read_text()
    assert not (site.folder / "data/recsite.sqlite3").exists()

    site.env["RECSITE_DATA_DIR"] += "/demo"
    likes = site.folder / "likes.csv"
    likes.write_text("user,item,rating\nme,toy-story,5\nme,finding-nemo,5\nme,shrek,5\n")
    site.manage("import_ratings", likes)
    offered, animated = (
        [line[5:25].strip() for line in site.manage("recommend", "me", *args).stdout.splitlines()]
        for args in (["--limit=5"], ["--limit=5", "--category=Animation"])
    )
    assert offered == animated


def test_the_users_own_scripts_in_the_current_folder_are_never_imported(site):
    for name in ("ratings", "recommender", "numpy"):
        (site.folder / f"{name}.py").write_text("raise SystemExit('Not ours')")
    site.prepare([("u", "i", 3)])
    site.up()
    wait_for(lambda: site.api("popular/")["model"], seconds=60)
    assert "Not ours" not in site.log.read_text()


@pytest.mark.parametrize(
    ("args", "cause"),
    [(["train"], "data folder .* is missing"), (["up", "--port=99999"], "Cannot listen")],
)
def test_a_mistake_gives_a_message_and_no_traceback(site, args, cause):
    done = site.manage(*args, check=False)
    assert done.returncode and re.search(cause, done.stderr) and "Traceback" not in done.stderr


@pytest.mark.parametrize("command", [["up"], ["start", "web"]])
def test_a_host_may_be_given_by_name(site, command):
    site.manage("migrate")
    site.start(MANAGE, *command, "--host", "localhost", "--port", site.port)
    assert wait_for(lambda: site.call("/readyz"))["status"] == "ok"


def test_no_folder_of_metrics_outlives_its_server(site):
    (temporary := site.folder / "temporary").mkdir()
    site.env["TMPDIR"] = str(temporary)
    site.manage("migrate")
    site.kill(site.run("web", "--processes", 2))
    server = site.run("web", "--processes", 2)
    assert len(list(temporary.glob("recsite-*"))) == 1
    server.terminate()
    server.wait(20)
    assert not list(temporary.glob("recsite-*"))


def test_the_processes_of_a_server_share_a_rate_limit(site):
    site.prepare(club.simulate())
    site.sql("UPDATE recsite_apikey SET rate_limit = 20")
    site.run("web", "--processes", 3)

    def count_answers():
        """Return None if the minute turned meanwhile."""
        minute, answers = time.time() // 60, 0
        for _ in range(80):
            with suppress(urllib.error.HTTPError):
                answers += bool(site.api("popular/"))
        return answers if time.time() // 60 == minute else None

    assert 0 < wait_for(count_answers) <= 20


def test_a_command_says_when_one_of_its_processes_is_killed(site):
    site.prepare(club.simulate(20))
    script = """
import os, signal
from django.conf import settings
from recommender.serving.forking import map_in_processes
settings.COMMAND_CORES = 2
try:
    list(map_in_processes(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(5)))
except ChildProcessError as error:
    print(error)
"""
    assert "A process was killed" in site.manage("shell", "-c", script).stdout


def test_several_processes_write_the_lists_that_one_would(site):
    site.prepare(club.simulate(700))
    site.manage("train")
    (site.folder / "alone.py").write_text("from recsite.settings import *\nCOMMAND_CORES = 1")
    (site.folder / "shared.py").write_text("from recsite.settings import *\nCOMMAND_CORES = 3")
    lists = []
    for name in ("alone", "shared"):
        site.env |= {"DJANGO_SETTINGS_MODULE": name, "PYTHONPATH": str(site.folder)}
        lists.append(site.manage("recommend", "--all").stdout)
    assert lists[0] == lists[1] and lists[0].count("For user") == 700
