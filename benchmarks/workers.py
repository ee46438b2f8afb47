"""Celery workers on PostgreSQL and Redis: a second core, and memory over many retrainings."""

import os
import time
from pathlib import Path

from benchmarks.data import load
from benchmarks.sites import fill, measure_memory, open_site, train_by_workers
from benchmarks.timing import report
from tests.sites import Site, wait_for

SOAK_RUNS = 30


def run(folder: Path) -> None:
    with open_site(load(folder, "simulated-1"), production=True) as site:
        fill(site)
        site.run("web")
        seconds = []
        for core in sorted(os.sched_getaffinity(0))[:2]:
            os.sched_setaffinity(site.run("worker").pid, {core})
            train_by_workers(site)  # so that each has loaded its libraries
            seconds.append(time_learning(site))
        report("Learning tasks, one worker", seconds[0], "two workers", seconds[1])
    with open_site(load(folder, "ml-100k"), production=True) as site:
        fill(site)
        soak(site)


def time_learning(site: Site) -> float:
    def count(condition: str) -> int:
        steps = f"recommender_step WHERE run_id = {number} AND {condition}"
        return site.sql(f"SELECT count(*) FROM {steps}")[0][0]

    number = site.api("training-runs/", {})["id"]
    wait_for(lambda: count("kind = 'learn' AND status <> 'waiting'"), seconds=300)
    started = time.perf_counter()
    while count("kind = 'learn' AND status <> 'done'"):
        time.sleep(0.2)
    seconds = time.perf_counter() - started
    wait_for(lambda: not count("true"))
    return seconds


def soak(site: Site) -> None:
    processes = {name: site.run(name) for name in ("web", "worker")}
    for number in range(1, SOAK_RUNS + 1):
        site.api("ratings/", {"user": f"soak{number}", "item": 1, "rating": 4})
        train_by_workers(site)
        site.api(f"recommendations/?user=soak{number}")
        if number % 10 == 0:
            sizes = ", ".join(f"{n} {measure_memory(p.pid)} MB" for n, p in processes.items())
            chunks = site.sql("SELECT count(*) FROM recommender_chunk")[0][0]
            print(f"After {number} retrainings: {sizes}, {chunks} stored chunks", flush=True)
