"""Simulated catalogues with text, in which nearly all items are unrated, at two sizes."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data import load
from benchmarks.sites import Visitor, open_site, run_command
from benchmarks.timing import show

WORDS = 50_000
REQUESTS = 200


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
    """Words follow Zipf's law. A tenth of the items are in series of four."""
    rng, frequencies = np.random.default_rng(0), 1 / np.arange(1, WORDS + 1)

    def write(length: int) -> list[str]:
        words = rng.choice(WORDS, (size, length), p=frequencies / frequencies.sum())
        return [" ".join(f"w{word}" for word in row) for row in words]

    items = pd.read_csv(path).reindex(range(size))
    items["item"], items["title"], items["description"] = items.index, write(4), write(40)
    items["title"] += [f" (Saga {n // 40}, #{n % 40 + 1})" * (n % 40 < 4) for n in range(size)]
    items["creator"] = [f"Author {n}" for n in rng.integers(size // 5, size=size)]
    items.to_csv(path, index=False)


def time_requests(program: Visitor, size: int) -> None:
    address = "/api/v1/recommendations/?user=1"
    for what, rules in (("A list", ""), ("With rules", "&series=next&max_per=creator:3")):
        seconds = np.median([program.time(address + rules) for _ in range(REQUESTS)])
        print(f"{what}, {size:,} items: {show(seconds)}", flush=True)
    waits = []
    for number in range(5):
        program.time("/api/v1/items/", {"id": f"new{number}", "title": "w1 w20 w300"})
        waits.append(program.time(address))
    print(f"The list after an item is added, {size:,} items: {show(np.median(waits))}", flush=True)
