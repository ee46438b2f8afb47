"""Requests a second under `up`, on MovieLens 1M, with clients that each wait for their answer."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.sites import OTHER_CHECKOUTS, Visitor, import_download, open_site, train_by_workers
from benchmarks.timing import show
from tests.sites import Site

SECONDS = 8
USERS = 6040
Request = Callable[[Random], tuple[str, dict | None]]  # gives a path, and a body to post


def ask_for_list(random: Random) -> tuple[str, None]:
    return f"recommendations/?user={random.randint(1, USERS)}", None


def post_rating(random: Random) -> tuple[str, dict]:
    pair = {"user": random.randint(1, USERS), "item": random.randint(1, 50)}
    return "ratings/", pair | {"rating": random.randint(1, 5)}


def post_view(random: Random) -> tuple[str, dict]:
    pair = {"user": random.randint(1, USERS), "item": random.randint(1, 50)}
    return "events/", pair | {"type": "view"}


def run(folder: Path) -> None:
    for checkout in [None, *OTHER_CHECKOUTS]:
        print(f"{checkout or 'This checkout'}:", flush=True)
        with open_site(checkout=checkout) as site:
            import_download(site, folder / "ml-1m")
            site.manage("train")
            site.sql("UPDATE recommender_publication SET automatic = false")
            site.up()
            hold(site, ask_for_list, 8)  # until every process has started, and has the model
            for clients in (1, 2, 8, 32):
                describe(f"Lists, {clients} at a time", hold(site, ask_for_list, clients))
            describe("Ratings, 8 at a time", hold(site, post_rating, 8))
            if not checkout:
                describe("Views, 8 at a time", hold(site, post_view, 8))
            train_by_workers(site)  # so that the worker has loaded its libraries
            site.api("training-runs/", {})
            describe("Lists, 2 at a time, during training", hold(site, ask_for_list, 2))


def hold(site: Site, request: Request, clients: int) -> np.ndarray:
    """Return the time that each request took."""
    end = time.monotonic() + SECONDS

    def keep_asking(client: int) -> list[float]:
        program, random, times = Visitor(site), Random(f"{clients} {client}"), []
        while time.monotonic() < end:
            path, body = request(random)
            times.append(program.time(f"/api/v1/{path}", body))
        return times

    with ThreadPoolExecutor(clients) as pool:
        return np.concatenate(list(pool.map(keep_asking, range(clients))))


def describe(what: str, times: np.ndarray) -> None:
    median, slow = map(show, np.percentile(times, [50, 99]))
    print(
        f"{what:40} {len(times) / SECONDS:5.0f} a second; median {median}, 99% {slow}", flush=True
    )
