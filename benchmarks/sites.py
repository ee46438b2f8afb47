"""Real sites to measure, and a client for them."""

import json
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import psutil

from benchmarks.data import write_files
from recommender.evaluation.datasets import Data
from tests.servers import Postgres, Redis
from tests.sites import Site, wait_for

OTHER_CHECKOUTS: list[Path] = []  # from --against
SIGN_IN = """
from django.test import Client
user = User.objects.create_superuser("staff{user}")
Rater.objects.filter(external_id="{user}").update(account=user)
client = Client()
client.force_login(user)
print(client.session.session_key)
"""


@contextmanager
def open_site(
    data: Data | None = None, production: bool = False, checkout: Path | None = None
) -> Iterator[Site]:
    """Migrated, with any data in items.csv and ratings.csv in its folder."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        env = {} if checkout else {"DJANGO_SETTINGS_MODULE": "benchmarks.settings"}
        if production:
            env["DATABASE_URL"] = stack.enter_context(closing(Postgres())).url
            env["REDIS_URL"] = stack.enter_context(closing(Redis())).url
        site = stack.enter_context(closing(Site(folder, **env)))
        stack.callback(site.log.unlink, missing_ok=True)
        if checkout:
            site.python = str(checkout.absolute() / ".venv/bin/python")
            site.program = str(checkout.absolute() / "manage.py")
        if data:
            write_files(data, folder)
        site.manage("migrate")
        site.key = site.manage("create_api_key", "benchmark").stdout.strip()
        yield site


def import_download(site: Site, folder: Path) -> None:
    """Import a public data set as it comes, with its titles."""
    if folder.name == "movietweetings":
        site.manage("import_items", folder.absolute() / "movies.dat")
        site.manage("import_ratings", folder.absolute() / "ratings.dat", "--scale=0:10")
    else:
        site.manage("import_dataset", folder.absolute())


def fill(site: Site) -> None:
    site.manage("import_items", site.folder / "items.csv")
    site.manage("import_ratings", site.folder / "ratings.csv")
    site.manage("train")


def run_command(site: Site, *args: object) -> tuple[float, int]:
    """Return its seconds, start-up included, and its peak memory in MB."""
    started, peak = time.perf_counter(), 0
    command = [site.python, site.program, *map(str, args)]
    process = subprocess.Popen(
        command, env=site.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:  # the kernel's own peak; getrusage would count this process's
        peak = max(peak, _read_memory(process.pid, "VmHWM"))
        time.sleep(0.01)
    assert process.returncode == 0, args
    return time.perf_counter() - started, peak


def measure_memory(pid: int, peak: bool = False) -> int:
    """The resident MB of the largest process in a family, now or at its peak."""
    family = [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]
    return max(_read_memory(member, "VmHWM" if peak else "VmRSS") for member in family)


def _read_memory(pid: int, figure: str) -> int:
    try:
        return (
            int(re.search(rf"{figure}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) >> 10
        )
    except OSError, TypeError:  # it has ended
        return 0


def train_by_workers(site: Site) -> None:
    number = site.api("training-runs/", {})["id"]
    wait_for(lambda: site.api(f"training-runs/{number}/")["status"] == "done", seconds=900)


class Visitor:
    """One kept-alive connection, with the site's key or signed in as a user."""

    def __init__(self, site: Site, user: str | None = None) -> None:
        self.connection = HTTPConnection("127.0.0.1", site.port)
        self.headers = {"Authorization": f"Bearer {site.key}", "Content-Type": "application/json"}
        if user is not None:
            session = site.manage("shell", "-v0", "-c", SIGN_IN.format(user=user)).stdout.strip()
            self.headers = {"Cookie": f"sessionid={session}"}

    def time(self, path: str, body: object = None) -> float:
        method, data = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        started = time.perf_counter()
        self.connection.request(method, path, data, self.headers)
        response = self.connection.getresponse()
        content = response.read()
        assert response.status < 300, (path, response.status, content[:300])
        return time.perf_counter() - started
