"""The API and the home page over loopback, on MovieLens 1M and both set-ups."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.data import load
from benchmarks.sites import Visitor, fill, open_site, train_by_workers
from benchmarks.timing import report, show
from tests.sites import Site

REQUESTS = 2000
LOAD_SECONDS = 60


def run(folder: Path) -> None:
    data = load(folder, "ml-1m")
    users = np.random.default_rng(0).integers(data.matrix.user_count, size=REQUESTS).tolist()
    for setup in ("SQLite", "PostgreSQL"):
        with open_site(data, production=setup == "PostgreSQL") as site:
            fill(site)
            site.run("web")
            time_reads(site, setup, users)
            time_writes(site, setup)
            hold_load(site, setup, users)


def time_reads(site: Site, setup: str, users: list[int]) -> None:
    program, person = Visitor(site), Visitor(site, user=str(users[0]))
    pairs = [
        (program.time("/api/v1/trivial/"), program.time(f"/api/v1/recommendations/?user={user}"))
        for user in users
    ]
    trivial, median = np.median(pairs, axis=0)
    report(f"GET recommendations/, {setup}", median, "a trivial view", trivial)
    report(
        f"Its 99th percentile, {setup}", np.percentile(pairs, 99, axis=0)[1], "its median", median
    )
    report(
        f"Home page, {setup}",
        np.median([person.time("/") for _ in range(200)]),
        "a trivial view",
        trivial,
    )


def time_writes(site: Site, setup: str) -> None:
    program, numbers = Visitor(site), itertools.count()

    def post(size: int) -> float:
        rows = [
            {"user": f"new{n // 50}", "item": n * 7 % 3000, "rating": 4}
            for n in itertools.islice(numbers, size)
        ]
        return program.time("/api/v1/ratings/", rows if size > 1 else rows[0])

    one, many = np.median([post(1) for _ in range(300)]), np.median([post(1000) for _ in range(20)])
    report(f"POST ratings/, 1,000 rows, {setup}", many, "one row", one)


def hold_load(site: Site, setup: str, users: list[int]) -> None:
    """Four clients, one request in five a write, while the worker retrains. Any error stops it."""
    site.run("worker")
    end = time.monotonic() + LOAD_SECONDS

    def browse(client: int) -> list[float]:
        program, times = Visitor(site), []
        for n, user in enumerate(itertools.cycle(users[client::4])):
            if time.monotonic() > end:
                break
            rating = {"user": user, "item": n % 3000, "rating": 3} if n % 5 == 0 else None
            path = "ratings/" if rating else f"recommendations/?user={user}"
            times.append(program.time(f"/api/v1/{path}", rating))
        return times

    with ThreadPoolExecutor(4) as pool:
        clients, runs = pool.map(browse, range(4)), 0
        while time.monotonic() < end:
            train_by_workers(site)
            runs += 1
        times = np.concatenate(list(clients))
    print(
        f"Mixed load, {setup}: {len(times):,} requests and {runs} retrainings without error;",
        end=" ",
    )
    print(f"99th percentile {show(np.percentile(times, 99))}", flush=True)
