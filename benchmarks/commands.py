"""`import_ratings`, `train` and `recommend --all` as whole commands, beside their peers."""

import csv
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
import psycopg
from implicit.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.data import load
from benchmarks.sites import OTHER_CHECKOUTS, import_download, open_site, run_command
from benchmarks.timing import report, time_once
from recommender.evaluation.datasets import Data
from tests.sites import Site

FIRST, AGAIN, ALL = "train, the first time", "train after 100 more ratings", "recommend --all"
STAGING = "CREATE TEMPORARY TABLE staging (rater text, item text, value float8, moment float8)"
MERGE = [
    """INSERT INTO ratings_rater (external_id) SELECT DISTINCT rater FROM staging
    WHERE true ON CONFLICT DO NOTHING""",
    """INSERT INTO ratings_rating (rater_id, item_id, value, "timestamp")
    SELECT r.id, i.id, value, moment FROM staging
    JOIN ratings_rater r ON r.external_id = rater JOIN ratings_item i ON i.external_id = item
    WHERE true ON CONFLICT (rater_id, item_id) DO UPDATE SET value = excluded.value""",
]


def run(folder: Path) -> None:
    for production in (False, True):
        time_import(load(folder, "ml-1m"), production)
    for checkout in [None, *OTHER_CHECKOUTS]:
        with open_site(checkout=checkout) as site:
            import_download(site, folder / "ml-100k")
            site.manage("train")  # which compiles the kernels
    for name in ("ml-1m", "movietweetings"):
        compare(folder / name)


def time_import(data: Data, production: bool) -> None:
    def measure(work: Callable[[Site], object], checkout: Path | None = None) -> float:
        with open_site(data, production, checkout) as site:
            site.manage("import_items", site.folder / "items.csv")
            return time_once(work, site)

    def import_ratings(site: Site) -> None:
        site.manage("import_ratings", site.folder / "ratings.csv")

    what = f"import_ratings, {'PostgreSQL' if production else 'SQLite'}"
    ours = measure(import_ratings)
    report(what, ours, "bulk load and merge", measure(load_directly))
    for checkout in OTHER_CHECKOUTS:
        report(what, ours, str(checkout), measure(import_ratings, checkout))


def compare(download: Path) -> None:
    with open_site() as site:
        import_download(site, download)
        ratings = read_matrix(site)
        theirs = {
            FIRST: ("a grid of eight for ALS", time_once(peers.tune_als, ratings)),
            AGAIN: ("one fit of ALS", time_once(peers.fit_als, ratings)),
            ALL: ("implicit's batch", time_once(recommend_by_als, site, peers.fit_als(ratings))),
        }
        ours = time_commands(site)
    for what, seconds in ours.items():
        report(f"{what}, {download.name}", seconds, *theirs[what])
    for checkout in OTHER_CHECKOUTS:
        with open_site(checkout=checkout) as site:
            import_download(site, download)
            for what, seconds in time_commands(site).items():
                report(f"{what}, {download.name}", ours[what], str(checkout), seconds)


def time_commands(site: Site) -> dict[str, float]:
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


def connect(site: Site) -> sqlite3.Connection | psycopg.Connection:
    url = site.env["DATABASE_URL"]
    return psycopg.connect(url) if url else sqlite3.connect(site.folder / "data/recsite.sqlite3")


def load_directly(site: Site) -> None:
    """No validation, and no thought for repeated pairs or their times."""
    with closing(connect(site)) as database, (site.folder / "ratings.csv").open() as file:
        database.execute(STAGING)
        file.readline()
        if isinstance(database, sqlite3.Connection):
            database.executemany(
                "INSERT INTO staging VALUES (?, ?, ?, nullif(?, ''))", csv.reader(file)
            )
        else:
            with database.cursor().copy("COPY staging FROM STDIN (FORMAT csv)") as copy:
                copy.write(file.read())
        for statement in MERGE:
            database.execute(statement)
        database.commit()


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
