"""Requests a second under `up`, on MovieLens 1M, with clients that each wait for their answer."""

import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count, product
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from benchmarks.sites import OTHER_CHECKOUTS, Visitor, import_download, open_site, train_by_workers
from benchmarks.timing import show
from tests.sites import Site

ROUNDS, SECONDS = 8, 2
SEEDS = count()
USERS = 6040
Request = Callable[[Random], tuple[str, dict | None]]  # gives a path, and a body to post


class Round(NamedTuple):
    times: np.ndarray  # of each request
    seconds: float  # until the last was answered


def ask_for_list(random: Random) -> tuple[str, None]:
    return f"recommendations/?user={random.randint(1, USERS)}", None


def post_rating(random: Random) -> tuple[str, dict]:
    pair = {"user": random.randint(1, USERS), "item": random.randint(1, 50)}
    return "ratings/", pair | {"rating": random.randint(1, 5)}


def post_view(random: Random) -> tuple[str, dict]:
    pair = {"user": random.randint(1, USERS), "item": random.randint(1, 50)}
    return "events/", pair | {"type": "view"}


def run(folder: Path) -> None:
    with ExitStack() as stack:
        sites = {
            str(checkout or "This checkout"): start(stack, folder, checkout)
            for checkout in [None, *OTHER_CHECKOUTS]
        }
        compare(sites, {f"Lists, {n} at a time": (ask_for_list, n) for n in (1, 2, 8, 32)})
        compare(sites, {"Ratings, 8 at a time": (post_rating, 8)})
        compare(dict(list(sites.items())[:1]), {"Views, 8 at a time": (post_view, 8)})
        for name, site in sites.items():
            train_by_workers(site)  # so that the worker has loaded its libraries
            describe(name, "Lists, 2 at a time, during training", hold_during_training(site))


def start(stack: ExitStack, folder: Path, checkout: Path | None) -> Site:
    site = stack.enter_context(open_site(checkout=checkout))
    import_download(site, folder / "ml-1m")
    site.manage("train")
    site.sql("UPDATE recommender_publication SET automatic = false")
    site.up()
    for _ in range(ROUNDS):  # until every process has started, and has the model
        hold(site, ask_for_list, 8)
    return site


def compare(sites: dict[str, Site], loads: dict[str, tuple[Request, int]]) -> None:
    """Sites and loads take turns, so that a slow spell of the machine falls on all alike."""
    rounds = defaultdict(list)
    for _, (what, load), (name, site) in product(range(ROUNDS), loads.items(), sites.items()):
        rounds[name, what].append(hold(site, *load))
    for (name, what), times in rounds.items():
        describe(name, what, times)


def hold_during_training(site: Site) -> list[Round]:
    rounds = []
    for _ in range(ROUNDS // 2):
        site.api("ratings/", post_rating(Random())[1])
        number = site.api("training-runs/", {})["id"]
        while True:
            latest = hold(site, ask_for_list, 2)
            if site.api(f"training-runs/{number}/")["status"] != "running":
                break  # and leave out this round, in which the run ended
            rounds.append(latest)
    return rounds


def hold(site: Site, request: Request, clients: int) -> Round:
    started, first_seed = time.monotonic(), next(SEEDS) * 1000

    def keep_asking(client: int) -> list[float]:
        program, random, times = Visitor(site), Random(first_seed + client), []
        while time.monotonic() < started + SECONDS:
            path, body = request(random)
            times.append(program.time(f"/api/v1/{path}", body))
        return times

    with ThreadPoolExecutor(clients) as pool:
        times = np.concatenate(list(pool.map(keep_asking, range(clients))))
    return Round(times, time.monotonic() - started)


def describe(name: str, what: str, rounds: list[Round]) -> None:
    times = np.concatenate([one.times for one in rounds])
    rate = len(times) / sum(one.seconds for one in rounds)
    median, slow = map(show, np.percentile(times, [50, 99]))
    print(f"{name:15} {what:36} {rate:5.0f} a second; median {median}, 99% {slow}", flush=True)
