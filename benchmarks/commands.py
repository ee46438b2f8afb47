"""`import_ratings`, `train` and `recommend --all` on a million ratings, beside the bare minimum."""

import csv
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import psycopg
from implicit.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.data import load
from benchmarks.sites import open_site, run_command
from benchmarks.timing import report, time_once
from recommender.evaluation.datasets import Data
from tests.sites import Site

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
    for name in ("ml-1m", "simulated-1"):
        compare(name, load(folder, name))


def compare(name: str, data: Data) -> None:
    ratings = peers.to_csr(data.matrix)
    als, als_seconds = peers.fit_als(ratings), time_once(peers.fit_als, ratings)
    for setup in ("SQLite", "PostgreSQL"):
        with open_site(data, production=setup == "PostgreSQL") as site:
            site.manage("import_items", site.folder / "items.csv")
            theirs = time_once(load_directly, site)
        with open_site(data, production=setup == "PostgreSQL") as site:
            site.manage("import_items", site.folder / "items.csv")
            ours, _ = run_command(site, "import_ratings", site.folder / "ratings.csv")
            report(f"import_ratings, {name}, {setup}", ours, "bulk load and merge", theirs)
            for which in ("train, the first time", "train again"):
                ours, _ = run_command(site, "train")
                report(f"{which}, {name}, {setup}", ours, "one fit of ALS", als_seconds)
            ours, _ = run_command(site, "recommend", "--all", "--output", site.folder / "lists.csv")
            theirs = time_once(recommend_by_als, site, als)
            report(
                f"recommend --all, {name}, {setup}",
                ours,
                "implicit with its reading and writing",
                theirs,
            )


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
    with closing(connect(site)) as database:
        rows = database.execute("SELECT rater_id - 1, item_id - 1, value FROM ratings_rating")
        users, items, values = np.array(rows.fetchall()).T
    shape = (len(als.user_factors), len(als.item_factors))
    ratings = sparse.csr_matrix((values, (users.astype(int), items.astype(int))), shape)
    with threadpool_limits(1, "blas"):
        lists, scores = als.recommend(np.arange(shape[0]), ratings)
    with (site.folder / "als.csv").open("w", newline="") as file:
        for user, row in enumerate(zip(lists.tolist(), scores.tolist(), strict=True)):
            csv.writer(file).writerows(
                (user, item, rank, score)
                for rank, (item, score) in enumerate(zip(*row, strict=True))
            )
