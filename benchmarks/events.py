"""A simulated shop's order lines, posted and listed through the API."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data import load
from benchmarks.sites import Visitor, open_site
from benchmarks.timing import report
from tests.sites import Site

REQUESTS = 300
VIEWS = 100_000


def run(folder: Path) -> None:
    with open_site(load(folder, "simulated-1")) as site:
        write_orders(site)
        site.manage("import_items", site.folder / "items.csv")
        site.manage("import_ratings", site.folder / "orders.csv")
        site.manage("train")
        site.run("web")
        time_requests(Visitor(site))


def write_orders(site: Site) -> None:
    """Turn the ratings into orders of five lines, of which a fifth repeat an earlier item."""
    rng, lines = np.random.default_rng(0), pd.read_csv(site.folder / "ratings.csv")
    by_user = lines.groupby("user")
    lines["order"] = lines["user"] * 100_000 + by_user.cumcount() // 5
    earlier = by_user["item"].shift(7)
    lines["item"] = earlier.where(rng.random(len(lines)) < 0.2).fillna(lines["item"]).astype(int)
    lines["quantity"], lines["price"] = rng.choice([1, 2, -1], len(lines), p=[0.8, 0.18, 0.02]), 2.5
    lines.drop(columns="rating").to_csv(site.folder / "orders.csv", index=False)


def time_requests(program: Visitor) -> None:
    def time(path: str, bodies: list) -> float:
        return np.median([program.time(f"/api/v1/{path}", body) for body in bodies])

    pairs, reads = [{"user": "new", "item": n} for n in range(REQUESTS)], [None] * REQUESTS
    rating = time("ratings/", [pair | {"rating": 4} for pair in pairs])
    for type_ in ("view", "purchase"):
        seconds = time("events/", [pair | {"type": type_} for pair in pairs])
        report(f"POST events/, one {type_}", seconds, "one rating", rating)
    usual = time("recommendations/?user=1", reads)
    repeats = time("recommendations/?user=1&include_seen=true", reads)
    report("A list with repeats", repeats, "one without", usual)
    views = [
        {"user": 1, "item": n % 5000, "type": "view", "timestamp": 1e9 + n} for n in range(VIEWS)
    ]
    time("events/", [views[start : start + 10_000] for start in range(0, VIEWS, 10_000)])
    report(f"A list after {VIEWS:,} views", time("recommendations/?user=1", reads), "before", usual)
