"""The items that can be offered today. An id is a database key; an index, a place in an array."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from recommender.engine.arrays import Array


class ItemIndex:
    """Translates between items' ids and their indexes."""

    def __init__(self, item_ids: Array) -> None:
        self.item_ids = item_ids
        # Ids that are too large are clipped to a spare last place, which stays at -1.
        self._indexes = np.full(item_ids.max(initial=0) + 2, -1, np.int32)
        self._indexes[item_ids] = np.arange(len(item_ids))

    def __len__(self) -> int:
        return len(self.item_ids)

    def locate(self, item_ids: Array | Sequence[int]) -> Array:
        """Return each id's index, or -1 for one that is unknown."""
        return self._indexes.take(np.asarray(item_ids, np.int64), mode="clip")


@dataclass(frozen=True)
class Catalogue:
    index: ItemIndex  # the model's items, then any newer ones
    visible: Array  # for each item; false if it is hidden or deleted
    category_ids: Array
    # Item member_items[n] is in the category whose id is category_ids[member_categories[n]].
    member_items: Array
    member_categories: Array

    @classmethod
    def build(cls, categories: Sequence[Array], item_count: int) -> Self:
        """From each category's items, for data with no ids of its own. Every item is visible."""
        index, category_ids = ItemIndex(np.arange(item_count)), np.arange(len(categories))
        members = np.concatenate([np.empty(0, int), *categories])
        numbers = np.repeat(category_ids, [len(items) for items in categories])
        return cls(index, np.ones(item_count, bool), category_ids, members, numbers)

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def category_weights(self) -> Array:
        """For each item, 1 / √(its number of categories), which gives their vector length 1."""
        return np.bincount(self.member_items, minlength=len(self)).clip(1) ** -0.5

    def sum_by_category(self, items: Array, values: Array) -> Array:
        """Given a value for each of some items, return the total for each category."""
        starts, categories = self._categories_by_item
        sizes = starts[items + 1] - starts[items]
        rows = np.repeat(starts[items + 1] - sizes.cumsum(), sizes) + np.arange(sizes.sum())
        return np.bincount(categories[rows], np.repeat(values, sizes), len(self.category_ids))

    @cached_property
    def _categories_by_item(self) -> tuple[Array, Array]:
        """Item i's categories are the second array's elements starts[i]:starts[i + 1]."""
        order = np.argsort(self.member_items, kind="stable")
        starts = self.member_items[order].searchsorted(np.arange(len(self) + 1))
        return starts, self.member_categories[order]
