"""The items that can be offered today. An id is a database key; an index, a place in an array."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from recommender.engine.arrays import Array, to_mask
from recommender.engine.data.attributes import Attribute, Condition
from recommender.engine.data.series import Series
from recommender.engine.sparse import SparseRows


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
class Names:
    """The series and the creators that items share."""

    series: Series = field(default_factory=Series)
    creators: SparseRows = field(default_factory=SparseRows)  # (items, creators)

    def select(self, items: Array) -> Names:
        return Names(self.series.select(items), SparseRows.build(*self.creators.take(items)))


@dataclass(frozen=True)
class Catalogue:
    """Its sparse matrices have a row for each item, and a 1 in the column of each of its values."""

    index: ItemIndex  # the model's items, then any newer ones
    visible: Array  # for each item; false if it is hidden or deleted
    category_ids: Array  # of the columns of `categories`
    categories: SparseRows
    series: Series = field(default_factory=Series)
    creators: SparseRows = field(default_factory=SparseRows)
    read_attribute: Callable[[str], Attribute] = lambda name: Attribute()

    @classmethod
    def build(
        cls, categories: Sequence[Array], item_count: int, names: Names | None = None
    ) -> Self:
        """From each category's items, for data with no ids of its own. Every item is visible."""
        index, category_ids = ItemIndex(np.arange(item_count)), np.arange(len(categories))
        members = np.concatenate([np.empty(0, int), *categories])
        numbers = np.repeat(category_ids, [len(items) for items in categories])
        memberships = SparseRows.build(members, numbers)
        names, visible = names or Names(), np.ones(item_count, bool)
        return cls(index, visible, category_ids, memberships, names.series, names.creators)

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def category_weights(self) -> Array:
        """For each item, 1 / √(its number of categories), which gives their vector length 1."""
        counts = np.bincount(self.categories.rows, minlength=len(self))
        return 1 / np.sqrt(counts.clip(1), dtype=np.float32)

    @cached_property
    def creator_sizes(self) -> Array:
        """For each item, the logarithm of the mean number of items that its creators have."""
        items, creators = self.creators.rows, self.creators.columns
        totals = np.bincount(items, np.bincount(creators)[creators])
        return np.log((totals / np.bincount(items).clip(1)).clip(1), dtype=np.float32)

    @property
    def groups(self) -> SparseRows:
        return self.series.facet

    @cached_property
    def skipped_volumes(self) -> Array:
        """Hidden ones, which must not keep anyone from going on with a series."""
        return self.series.find_unavailable(self.visible)

    def sum_by_category(self, items: Array, values: Array) -> Array:
        """Given a value for each of some items, return the total for each category."""
        return self.categories.add_up(items, values, len(self.category_ids))

    def look_up_facet(self, name: str) -> SparseRows:
        """Return the items' categories, creators, groups, or values of an attribute."""
        facets = {"category": self.categories, "creator": self.creators, "group": self.groups}
        return facets[name] if name in facets else _to_facet(self.read_attribute(name), self.index)

    def find_members(self, category_ids: Collection[int]) -> Array:
        """For each item, whether it is in any of these categories."""
        wanted = np.isin(self.category_ids, list(category_ids))
        return to_mask(self.categories.rows[wanted[self.categories.columns]], len(self))

    def find_matches(self, condition: Condition) -> Array:
        """For each item, whether it meets the condition. One with no value meets only "!="."""
        item_ids = self.read_attribute(condition.name).find_matches(condition)
        return to_mask(self.index.locate(item_ids), len(self)) != (condition.operator == "!=")


@lru_cache(maxsize=20)
def _to_facet(attribute: Attribute, index: ItemIndex) -> SparseRows:
    items = index.locate(attribute.item_ids)
    return SparseRows.build(items[items >= 0], attribute.number_values()[items >= 0])
