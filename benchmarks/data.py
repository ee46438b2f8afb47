"""The data sets that are timed: two public ones, and simulated long-tailed ones."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from ratings.importing.formats.sources import Source
from ratings.models import Scale
from recommender.engine.data.matrix import RatingMatrix
from recommender.evaluation.datasets import Data, read_movielens

ITEMS = 100_000
CATEGORIES = 200
NICHE = 100  # items that share an audience
MEAN_HISTORY = 50


@cache
def load(folder: Path, name: str) -> Data:
    """A download's folder, or "simulated-N" for N million simulated ratings."""
    if name.startswith("simulated"):
        return simulate(int(name.split("-")[1]) * 1_000_000)
    return read_movielens(Source(folder / name), None)


def simulate(rating_count: int) -> Data:
    """Each user draws from the whole catalogue and from three niches, by Zipf's law in both.

    One category holds a fifth of the items. User 0 has 10,000 ratings.
    """
    rng = np.random.default_rng(0)
    sizes = 1 / np.arange(3, CATEGORIES + 2)
    ends = (ITEMS * (0.2 + 0.8 * np.cumsum([0, *sizes]) / sizes.sum())).astype(int)
    by_fame = rng.permutation(ITEMS)
    weights = np.empty(ITEMS)
    weights[by_fame] = 1 / np.arange(20, ITEMS + 20)
    cumulative = np.cumsum([0, *weights / weights.sum()])

    user_count = rating_count // MEAN_HISTORY
    activity = rng.lognormal(0, 1, user_count)
    users = rng.choice(user_count, int(1.6 * rating_count), p=activity / activity.sum())
    niches = cumulative.searchsorted(rng.random((user_count, 3))).clip(1, ITEMS) - 1
    first = niches[users, rng.integers(3, size=len(users))] // NICHE * NICHE
    in_niche = rng.random(len(users)) < 0.4
    low, high = cumulative[first] * in_niche, np.where(in_niche, cumulative[first + NICHE], 1)
    items = cumulative.searchsorted(rng.uniform(low, high)).clip(1, ITEMS) - 1
    pairs = np.concatenate([by_fame[:10_000], users * ITEMS + items])
    users, items = np.divmod(pd.unique(pairs)[:rating_count], ITEMS)

    taste = rng.normal(0, 0.4, (user_count, 3))[users] * rng.normal(0, 0.6, (ITEMS, 3))[items]
    stars = (
        3.6 + taste.sum(axis=1) + rng.normal(0, 0.4, ITEMS)[items] + rng.normal(0, 0.7, len(users))
    )
    times = rng.integers(1.5e9, 1.7e9, len(users)).astype(float)
    matrix = RatingMatrix.build(users, items, (stars.round().clip(1, 5) - 1) / 4, times, ITEMS)
    return Data(matrix, np.split(np.arange(ITEMS), ends[:-1]), Scale())


def write_files(data: Data, folder: Path) -> tuple[Path, Path]:
    """Return the paths of an items file and a ratings file."""
    matrix, names = data.matrix, [[] for _ in range(data.matrix.item_count)]
    for number, members in enumerate(data.categories):
        for item in members:
            names[item].append(f"Category {number}")
    items = pd.DataFrame({"item": range(len(names)), "categories": map("|".join, names)})
    items.assign(title="Item number " + items["item"].astype(str)).to_csv(
        folder / "items.csv", index=False
    )
    values = (data.scale.minimum + data.scale.span * matrix.levels.astype(float)).round(1)
    columns = {"user": matrix.users, "item": matrix.items, "rating": values}
    ratings = pd.DataFrame(columns | {"timestamp": pd.array(matrix.times, "Int64")})
    ratings.to_csv(folder / "ratings.csv", index=False)
    return folder / "items.csv", folder / "ratings.csv"
