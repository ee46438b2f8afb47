"""`import_ratings` as a whole command, beside each database's own bulk load."""

import csv
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import psycopg

from benchmarks.data import load
from benchmarks.sites import OTHER_CHECKOUTS, open_site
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
    for production in (False, True):
        time_import(load(folder, "ml-1m"), production)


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
