"""The ratings to evaluate on: the site's own, or files that are read without being stored."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ratings.importing.formats.delimited import Source, Table, open_table
from ratings.importing.movielens import open_dataset
from ratings.importing.report import Report
from ratings.importing.rows import ITEMS, RATINGS, find_scale, item_parser, rating_parser
from ratings.models import Scale
from ratings.writing.catalogue import ItemRecord
from ratings.writing.merging import pick_winners
from recommender.engine.arrays import Array
from recommender.engine.data.matrix import RatingMatrix
from recommender.queries import to_levels
from recommender.training.inputs import read_categories, read_items, read_matrix

FOLDS = 5


@dataclass(frozen=True)
class Data:
    matrix: RatingMatrix
    categories: list[Array]
    scale: Scale
    folds: Array  # for each rating in the matrix, the fold that tests it


def read_site() -> Data:
    index = read_items()
    matrix = read_matrix(index)
    return Data(matrix, list(read_categories(index).values()), Scale.load(), _deal(len(matrix)))


def read_movielens(download: Source, scale: Scale | None) -> Data:
    dataset = open_dataset(download, scale)
    items = Report().read(dataset.items, dataset.parse_item)
    # GroupLens's own folds for MovieLens 100K are consecutive fifths of its u.data.
    in_order = dataset.ratings.source.path.name == "u.data"
    return _read(dataset.ratings, items, dataset.scale, in_order)


def read_files(ratings: Source, items: Path | None, scale: Scale | None) -> Data:
    records: Iterable[ItemRecord] = ()
    if items:
        table = open_table(Source(items), ITEMS)
        records = Report().read(table, item_parser(table))
    rated = open_table(ratings, RATINGS)
    return _read(rated, records, scale or find_scale(rated) or Scale(), folds_in_order=False)


def _read(ratings: Table, items: Iterable[ItemRecord], scale: Scale, folds_in_order: bool) -> Data:
    positions: dict[str, int] = defaultdict(lambda: len(positions))
    members = defaultdict(set)
    for record in items:
        position = positions[record["external_id"]]
        for name in record.get("categories", ()):
            members[name].add(position)
    rows = pick_winners(Report().read(ratings, rating_parser(ratings, scale, scale)))
    user_ids, item_ids, values, times = zip(*rows, strict=True)
    numbers = {user_id: number for number, user_id in enumerate(sorted(set(user_ids)))}
    users = np.array([numbers[user_id] for user_id in user_ids])
    rated = np.array([positions[item_id] for item_id in item_ids])
    levels = to_levels(np.array(values, float), scale)
    matrix = RatingMatrix.build(users, rated, levels, np.array(times, float), len(positions))
    folds = _deal(len(matrix))
    if folds_in_order:
        lines = np.lexsort((rated, users))
        folds[np.lexsort((matrix.items, matrix.users))] = lines * FOLDS // len(lines)
    return Data(matrix, [np.array(sorted(members[n])) for n in sorted(members)], scale, folds)


def _deal(count: int) -> Array:
    return np.random.default_rng(0).permutation(count) % FOLDS
