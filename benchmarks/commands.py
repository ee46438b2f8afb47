"""`train` and `recommend --all` as whole commands, beside their peers."""

import csv
import shutil
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import numpy as np
from implicit.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.sites import OTHER_CHECKOUTS, import_download, open_site, run_command
from benchmarks.timing import report, time_once
from tests.sites import Site

FIRST, AGAIN, ALL = "train, the first time", "train after 100 more ratings", "recommend --all"
PEERS = {FIRST: "a grid of eight for ALS", AGAIN: "one fit of ALS", ALL: "implicit's batch"}
ROUNDS = 3


def run(folder: Path) -> None:
    for checkout in [None, *OTHER_CHECKOUTS]:
        with open_site(checkout=checkout) as site:
            import_download(site, folder / "ml-100k")
            site.manage("train")  # which compiles the kernels
    for name in ("ml-1m", "movietweetings"):
        compare(folder / name)


def compare(download: Path) -> None:
    """All take turns, so that a slow spell of the machine falls on them alike."""
    with ExitStack() as stack:
        sites = {
            checkout: stack.enter_context(open_site(checkout=checkout))
            for checkout in [None, *OTHER_CHECKOUTS]
        }
        for site in sites.values():
            import_download(site, download)
            shutil.copytree(site.folder / "data", site.folder / "untrained")
        rounds = [
            {"peer": time_peers(sites[None])} | {key: time_commands(s) for key, s in sites.items()}
            for _ in range(ROUNDS)
        ]
    for what, peer in PEERS.items():
        times = {who: median(one[who][what] for one in rounds) for who in rounds[0]}
        report(f"{what}, {download.name}", times[None], peer, times["peer"])
        for checkout in OTHER_CHECKOUTS:
            report(f"{what}, {download.name}", times[None], str(checkout), times[checkout])


def time_peers(site: Site) -> dict[str, float]:
    ratings, fitted = read_matrix(site), []
    return {
        FIRST: time_once(peers.tune_als, ratings),
        AGAIN: time_once(lambda: fitted.append(peers.fit_als(ratings))),
        ALL: time_once(recommend_by_als, site, *fitted),
    }


def time_commands(site: Site) -> dict[str, float]:
    shutil.rmtree(site.folder / "data")
    shutil.copytree(site.folder / "untrained", site.folder / "data")
    first, _ = run_command(site, "train")
    items = site.sql("SELECT external_id FROM ratings_item LIMIT 100")
    path = site.folder / "more.csv"
    rows = (f"new{n % 10},{item},4\n" for n, (item,) in enumerate(items))
    path.write_text("user,item,rating\n" + "".join(rows))
    site.manage("import_ratings", path)
    again, _ = run_command(site, "train")
    everyone, _ = run_command(site, "recommend", "--all", "--output", site.folder / "lists.csv")
    return {FIRST: first, AGAIN: again, ALL: everyone}


def read_matrix(site: Site) -> sparse.csr_matrix:
    rows = site.sql("SELECT rater_id - 1, item_id - 1, value FROM ratings_rating")
    users, items, values = np.array(rows).T
    return sparse.csr_matrix((values.astype(np.float32), (users.astype(int), items.astype(int))))


def recommend_by_als(site: Site, als: AlternatingLeastSquares) -> None:
    """From the model in memory, with no start-up, and with its stored factors for users."""
    ratings = read_matrix(site)
    with threadpool_limits(1, "blas"):
        lists, scores = als.recommend(np.arange(ratings.shape[0]), ratings)
    with (site.folder / "als.csv").open("w", newline="") as file:
        for user, row in enumerate(zip(lists.tolist(), scores.tolist(), strict=True)):
            csv.writer(file).writerows(
                (user, item, rank, score)
                for rank, (item, score) in enumerate(zip(*row, strict=True))
            )
