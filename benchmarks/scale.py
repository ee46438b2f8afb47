"""Every command and page, on one million simulated ratings and on ten million."""

import shlex
import statistics
from pathlib import Path

from benchmarks.data import load
from benchmarks.sites import Visitor, measure_memory, open_site, run_command
from benchmarks.timing import show
from tests.sites import Site

Figures = dict[str, tuple[float, int]]  # the seconds and peak megabytes of each

RUNS = 9
COMMANDS = [
    "import_items {0}/items.csv",
    "import_ratings {0}/ratings.csv",
    "train",
    "train --engine gaussian",  # the second run reuses the first's settings
    "recommend 1",
    "recommend --all --output {0}/lists.csv",
    "predict {0}/pairs.csv --output {0}/stars.csv",
    "export_items --output {0}/items-out.csv",
    "export_ratings --output {0}/ratings-out.csv",
    "export_network 'Category 0, part 1' --output {0}/network.json",
    "create_api_key another",
    "migrate",
    "backup {0}/backup.zip",
]
LAST_COMMANDS = [
    "evaluate --protocol newest --method gaussian",
    "train --engine discrete",
    "restore {0}/backup.zip --force",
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
    f"admin/ratings/{name}"
    for name in ("category/", "item/", "item/?q=77", "rater/", "rating/", "event/")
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


def measure(site: Site) -> Figures:
    with (site.folder / "ratings.csv").open() as file:
        (site.folder / "pairs.csv").write_text("".join(next(file) for _ in range(100_001)))
    return time_commands(site, COMMANDS) | time_requests(site) | time_commands(site, LAST_COMMANDS)


def time_commands(site: Site, commands: list[str]) -> Figures:
    return {
        command.replace("{0}/", ""): run_command(site, *shlex.split(command.format(site.folder)))
        for command in commands
    }


def time_requests(site: Site) -> Figures:
    web = site.run("web")
    program, person, collector = Visitor(site), Visitor(site, user="1"), Visitor(site, user="0")
    (network,) = site.sql("SELECT max(id) FROM recommender_storednetwork WHERE position = 0")[0]
    # Many people's lists come first, to bring the whole model into memory.
    lists = [f"/api/v1/recommendations/?user={user}" for user in range(1, 5001)]
    requests = [("recommendations/ for 5,000 users", program, lists)]
    requests += [(path, program, [f"/api/v1/{path}"] * RUNS) for path in API]
    requests += [(f"/{path}", person, [f"/{path}"] * RUNS) for path in PAGES]
    explorer = f"/admin/recommender/storednetwork/{network}/change/"
    requests += [("The explorer", person, [explorer] * RUNS)]
    requests += [
        (f"{path} with 10,000 ratings", collector, [path] * RUNS) for path in ("/", "/me/")
    ]
    return {
        label: (statistics.median(map(visitor.time, paths)), measure_memory(web.pid, peak=True))
        for label, visitor, paths in requests
    }
