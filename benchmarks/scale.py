"""Every command and page, on one million simulated ratings and on ten million."""

import statistics
from pathlib import Path

from benchmarks.data import load
from benchmarks.sites import Visitor, measure_memory, open_site, run_command
from benchmarks.timing import show
from tests.sites import Site

COMMANDS = [
    "import_items {}/items.csv",
    "import_ratings {}/ratings.csv",
    "train",
    "train --engine gaussian",  # the second run reuses the first's settings
    "recommend 1",
    "recommend --all --output {}/lists.csv",
    "predict {}/pairs.csv --output {}/stars.csv",
    "export_items --output {}/items-out.csv",
    "export_ratings --output {}/ratings-out.csv",
    "backup {}/backup.zip",
]
API = [
    "recommendations/?user=0",
    "recommendations/?user=1&category=Category+0",
    "similar/?item=1",
    "items/?search=number+77",
    "ratings/",
]
PAGES = [
    "",
    "welcome/",
    "welcome/rate/",
    "browse/?q=77",
    "browse/?sort=best",
    "browse/?sort=title",
    "items/1/",
    "me/",
    "admin/",
]
PAGES += [
    f"admin/ratings/{name}" for name in ("category/", "item/", "item/?q=77", "rater/", "rating/")
]
PAGES += [f"admin/recommender/storednetwork/{name}" for name in ("", "mapping/")]


def run(folder: Path) -> None:
    columns = []
    for name in ("simulated-1", "simulated-10"):
        with open_site(load(folder, name)) as site:
            columns.append(measure(site))
    for what in columns[0]:
        (small, _), (large, memory) = columns[0][what], columns[1][what]
        print(f"{what:58} {show(small):>9} {show(large):>9} {large / small:5.1f} × {memory:5} MB")


def measure(site: Site) -> dict[str, tuple[float, int]]:
    """The seconds and megabytes of each."""
    with (site.folder / "ratings.csv").open() as file:
        (site.folder / "pairs.csv").write_text("".join(next(file) for _ in range(100_001)))
    figures = {}
    for command in COMMANDS:
        figures[command.replace("{}/", "")] = run_command(
            site, *command.replace("{}", str(site.folder)).split()
        )
    web = site.run("web")
    requests = [(Visitor(site), f"/api/v1/{path}", path) for path in API]
    person, collector = Visitor(site, user="1"), Visitor(site, user="0")
    requests += [(person, f"/{path}", f"/{path}") for path in PAGES]
    (network,) = site.sql("SELECT max(id) FROM recommender_storednetwork WHERE position = 0")[0]
    requests += [(person, f"/admin/recommender/storednetwork/{network}/change/", "The explorer")]
    requests += [(collector, path, f"{path} with 10,000 ratings") for path in ("/", "/me/")]
    program = Visitor(site)  # many people's lists bring the whole model into memory
    seconds = [program.time(f"/api/v1/recommendations/?user={user}") for user in range(1, 5001)]
    figures["recommendations/ for 5,000 users"] = (
        statistics.median(seconds),
        measure_memory(web.pid),
    )
    for visitor, path, label in requests:
        seconds = statistics.median(visitor.time(path) for _ in range(9))
        figures[label] = seconds, measure_memory(web.pid)
    figures["restore"] = run_command(site, "restore", site.folder / "backup.zip", "--force")
    return figures
