"""MovieLens 100K made lopsided: in its catalogue, in its categories, and by one user."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data import load
from benchmarks.sites import Visitor, measure_memory, open_site, run_command
from benchmarks.timing import report, show
from tests.sites import Site

TAGS, TAGS_AN_ITEM = 5000, 24
COLLECTED = 200_000


def run(folder: Path) -> None:
    data = load(folder, "ml-100k")
    with open_site(data) as site:
        usual = train(site, "as it is", pd.read_csv(site.folder / "items.csv"))
    with open_site(data) as site:
        train(site, "with 98,000 unrated items", pad(site, 100_000))
    with open_site(data) as site:
        items, rng = pd.read_csv(site.folder / "items.csv"), np.random.default_rng(0)
        tags = [rng.choice(TAGS, TAGS_AN_ITEM, replace=False) for _ in items.index]
        items["categories"] = ["|".join(f"Tag {tag}" for tag in own) for own in tags]
        report("Its time", train(site, f"with {TAGS:,} categories", items), "that with 19", usual)
    with open_site(data) as site:
        with (site.folder / "ratings.csv").open("a") as file:
            file.writelines(f"all,{n},{n % 5 + 1},{880_000_000 + n}\n" for n in range(COLLECTED))
        train(site, f"with one user of {COLLECTED:,} ratings", pad(site, COLLECTED + 1000))
        time_lists(site)


def pad(site: Site, size: int) -> pd.DataFrame:
    items = pd.read_csv(site.folder / "items.csv").reindex(range(size))
    return items.assign(item=items.index, title=[f"Item number {n}" for n in items.index])


def train(site: Site, what: str, items: pd.DataFrame) -> float:
    items.to_csv(site.folder / "items.csv", index=False)
    site.manage("import_items", site.folder / "items.csv")
    site.manage("import_ratings", site.folder / "ratings.csv")
    seconds, memory = run_command(site, "train")
    query = "SELECT bundle = 'content', sum(length(data)) / 1e6 FROM recommender_chunk GROUP BY 1"
    (_, model), (_, content) = sorted(site.sql(query))
    database = (site.folder / "data/recsite.sqlite3").stat().st_size / 1e6
    print(
        f"train, {what}: {show(seconds)}, {memory} MB; {model:.0f} MB a model,"
        f" {content:.0f} MB of content, {database:.0f} MB in all",
        flush=True,
    )
    return seconds


def time_lists(site: Site) -> None:
    web, program = site.run("web"), Visitor(site)
    for limit in (10, 500):
        collector, usual = (
            np.median([program.time(f"/api/v1/recommendations/?{query}") for _ in range(9)])
            for query in (f"user=all&limit={limit}", f"user=1&limit={limit}")
        )
        report(f"That user's list of {limit}", collector, "another's", usual)
    print(f"The web process peaked at {measure_memory(web.pid, peak=True)} MB", flush=True)
