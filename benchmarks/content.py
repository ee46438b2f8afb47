"""Simulated catalogues with text, in which nearly all items are unrated, at two sizes."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data import load
from benchmarks.sites import Visitor, open_site, run_command
from benchmarks.timing import report, show

WORDS = 50_000
REQUESTS = 100
LISTS = [
    "recommendations/?user=1&series=next&max_per=creator:3",
    "recommendations/?user=1&where=price%3C20&where=stock%3E0&promote=Category+1:2&expand=item",
    "together/?item=1",
    "trending/",
]
EDITS = {
    "a new price": lambda n: {"attributes": {"price": n + 0.5}},
    "hiding": lambda n: {"hidden": True},
    "a new title, creator and category": lambda n: {
        "title": "w5",
        "creator": "X",
        "categories": ["Y"],
    },
    "a new item": lambda n: {"id": f"new{n}", "title": "w1 w20 w300"},
}


def run(folder: Path) -> None:
    for size in (10_000, 100_000):
        with open_site(load(folder, "ml-100k")) as site:
            write_catalogue(site.folder / "items.csv", size)
            site.manage("import_items", site.folder / "items.csv")
            site.manage("import_ratings", site.folder / "ratings.csv")
            for which in ("train, the first time", "train again"):
                seconds, memory = run_command(site, "train")
                print(f"{which}, {size:,} items: {show(seconds)}, {memory} MB", flush=True)
            site.run("web")
            time_requests(Visitor(site), size)


def write_catalogue(path: Path, size: int) -> None:
    """Words follow Zipf's law. A tenth of the items are in series, and half are variants."""
    rng, frequencies = np.random.default_rng(0), 1 / np.arange(1, WORDS + 1)

    def write(length: int) -> list[str]:
        words = rng.choice(WORDS, (size, length), p=frequencies / frequencies.sum())
        return [" ".join(f"w{word}" for word in row) for row in words]

    items = pd.read_csv(path).reindex(range(size))
    items["item"], items["title"], items["description"] = items.index, write(4), write(40)
    items["title"] += [f" (Saga {n // 40}, #{n % 40 + 1})" * (n % 40 < 4) for n in range(size)]
    items["creator"] = [f"Author {n}" for n in rng.integers(size // 5, size=size)]
    items["price"], items["stock"] = rng.integers(1, 100, size), rng.integers(5, size=size)
    items["group"] = [f"Product {n // 4}" * (n % 40 >= 20) for n in range(size)]
    items.to_csv(path, index=False)


def time_requests(program: Visitor, size: int) -> None:
    def time_list(address: str) -> float:
        return np.median([program.time(f"/api/v1/{address}") for _ in range(REQUESTS)])

    usual = time_list("recommendations/?user=1")
    print(f"A list, {size:,} items: {show(usual)}", flush=True)
    for address in LISTS:
        report(f"{address}, {size:,} items", time_list(address), "that list", usual)
    address = "recommendations/?user=1&where=price%3C50"
    for what, edit in EDITS.items():
        writes, waits = [], []
        for number in range(20):
            writes.append(program.time("/api/v1/items/", {"id": 40 * number} | edit(number)))
            waits.append(program.time(f"/api/v1/{address}"))
        name = f"The list after {what} (of {show(np.median(writes))}), {size:,} items"
        report(name, np.median(waits), "the same list later", time_list(address))
