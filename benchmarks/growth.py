"""A simulated shop with 100,000 described items, at one million order lines and at ten."""

from pathlib import Path

import numpy as np

from benchmarks.content import write_catalogue
from benchmarks.data import ITEMS, load
from benchmarks.events import write_orders
from benchmarks.sites import Visitor, measure_memory, open_site, run_command
from benchmarks.timing import show
from tests.sites import Site


def run(folder: Path) -> None:
    for millions in (1, 10):
        print(f"{millions} million order lines:", flush=True)
        with open_site(load(folder, f"simulated-{millions}")) as site:
            write_catalogue(site.folder / "items.csv", ITEMS)
            write_orders(site)
            site.manage("import_items", site.folder / "items.csv")
            time_command(site, "import_ratings", "import_ratings", site.folder / "orders.csv")
            time_command(site, "train, the first time", "train")
            (site.folder / "more.csv").write_text("user,item\nnew,1\n")
            site.manage("import_ratings", site.folder / "more.csv")
            time_command(site, "train after one more", "train")
            describe_serving(site)


def time_command(site: Site, what: str, *args: object) -> None:
    seconds, memory = run_command(site, *args)
    print(f"{what}: {show(seconds)}, {memory} MB", flush=True)


def describe_serving(site: Site) -> None:
    web, program = site.run("web"), Visitor(site)
    times = [program.time(f"/api/v1/recommendations/?user={user}") for user in range(1, 501)]
    database = (site.folder / "data/recsite.sqlite3").stat().st_size >> 20
    print(
        f"A list: {show(np.median(times))}, and the first {show(times[0])}."
        f" Web process {measure_memory(web.pid, peak=True)} MB, database {database} MB",
        flush=True,
    )
