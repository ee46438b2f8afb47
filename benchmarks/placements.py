"""What recording adds to a list, and how long counting takes, on MovieLens 100K and SQLite."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.data import load
from benchmarks.sites import Visitor, fill, open_site
from benchmarks.timing import report, show

REQUESTS = 2000
CREATE = """
Placement.objects.create(name="plain")
Placement.objects.create(name="rotating", rotate_after=5, held_back_percent=1, started_at=1e10)
"""
# A month of lists. One in ten is clicked, and a third of those lead to a purchase.
COUNT = """
import itertools, time
from placements.counting import count
from placements.recording import RECORDS_AT_A_TIME, Served, store_records
from ratings.writing.events import EventRow
from ratings.writing.opinions import store_ratings
size, start = {size}, time.time() - 30 * 86400
key = Placement.objects.create(name=size, held_back_percent=50, started_at=start).pk
lists = [
    Served(f"{{size}} {{n}}", key, f"u{{n % (size // 10 + 1)}}", start + n / size * 30 * 86400,
           list(range(1, 11)), True, n % 2)
    for n in range(size)
]
for batch in itertools.batched(lists, RECORDS_AT_A_TIME):
    store_records(batch)
store_ratings(EventRow(one.person, "1", "view", one.timestamp, list=one.id) for one in lists[::10])
store_ratings(EventRow(one.person, "1", "purchase", one.timestamp + 9) for one in lists[::30])
count()
count()
print(LastCount.load().seconds)
Placement.objects.filter(pk=key).delete()
"""


def run(folder: Path) -> None:
    with open_site(load(folder, "ml-100k")) as site:
        fill(site)
        site.manage("shell", "-c", CREATE)
        site.run("web")
        program = Visitor(site)
        time_lists(program, "")
        with closing(sqlite3.connect(site.folder / "data/recsite.sqlite3", timeout=30)) as writer:
            writer.execute("BEGIN IMMEDIATE")
            time_lists(program, ", while another writer holds the lock")
        for size in (100_000, 1_000_000):
            seconds = site.manage("shell", "-v0", "-c", COUNT.format(size=size)).stdout
            print(f"Counting a month of {size:,} lists: {show(float(seconds))}", flush=True)


def time_lists(program: Visitor, when: str) -> None:
    """The kinds take turns in runs, so that each pays for the storing of its own lists."""
    queries = ["", "&placement=plain", "&placement=rotating"]
    times: dict[str, list[float]] = {query: [] for query in queries}
    for query in queries * 4:
        address = f"/api/v1/recommendations/?limit=10{query}&user="
        times[query] += [program.time(f"{address}{n}") for n in range(REQUESTS // 4)]
    for query in queries[1:]:
        report(f"Mean, {query[1:]}{when}", np.mean(times[query]), "none", np.mean(times[""]))
