"""The snapshot of the database that all the tasks of one run learn from."""

from dataclasses import dataclass

import numpy as np

from ratings.models import Category, Item, Rating, Scale
from ratings.writing.catalogue import Membership
from recommender.engine.arrays import Array
from recommender.engine.data.catalogue import ItemIndex
from recommender.engine.data.matrix import RatingMatrix
from recommender.queries import read_columns, to_levels
from recommender.records import Ragged


@dataclass(frozen=True)
class Export:
    item_ids: Array
    matrix: RatingMatrix
    scale_steps: int
    categories: Ragged
    groups: Ragged


def read_items() -> ItemIndex:
    return ItemIndex(read_columns(Item.objects.order_by("pk"), id=np.int64)[0])


def read_matrix(index: ItemIndex) -> RatingMatrix:
    raters, item_ids, values, times = read_columns(
        Rating.objects.all(),
        rater_id=np.int64,
        item_id=np.int64,
        value=np.float64,
        timestamp=np.float64,
    )
    items, levels = index.locate(item_ids), to_levels(values, Scale.load())
    known = items >= 0  # an item may have been added since the index was read
    return RatingMatrix.build(raters[known], items[known], levels[known], times[known], len(index))


def read_categories(index: ItemIndex) -> dict[Category, Array]:
    category_ids, item_ids = read_columns(
        Membership.objects.order_by("category_id"), category_id=np.int64, item_id=np.int64
    )
    items = index.locate(item_ids)
    category_ids, items = category_ids[items >= 0], items[items >= 0]
    return {
        category: items[slice(*category_ids.searchsorted([category.pk, category.pk + 1]))]
        for category in Category.objects.all()
    }
