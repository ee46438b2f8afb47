"""Groups of items: the volumes of a series, or the variants of a product."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recommender.engine.arrays import Array, to_mask
from recommender.engine.sparse import SparseRows

NO_GROUP = -1


class Volumes(NamedTuple):
    """The volumes of all series, numbered in reading order. Two editions may be one volume."""

    items: SparseRows  # each volume's
    series: Array  # each volume's group


@dataclass(frozen=True, eq=False)
class Series:
    """Both arrays have an element for each item, or none if nothing is known of any."""

    groups: Array = field(default_factory=lambda: np.empty(0, int))  # a number, or NO_GROUP
    positions: Array = field(default_factory=lambda: np.empty(0))  # NaN unless it is a volume
    sets: SparseRows = field(default_factory=SparseRows)  # (items, positions) that boxed sets hold

    def select(self, items: Array) -> Series:
        if not len(self.groups):
            return self
        sets = SparseRows.build(*self.sets.take(items))
        return Series(self.groups[items], self.positions[items], sets)

    @cached_property
    def is_volume(self) -> Array:
        return (self.groups != NO_GROUP) & ~np.isnan(self.positions)

    @cached_property
    def is_side_story(self) -> Array:
        """Such as #0 or #2.5, or a boxed set, which has no position."""
        positions = self.positions[self.members]
        is_main = (positions >= 1) & (positions % 1 == 0)
        return to_mask(self.members[~is_main], len(self.groups))

    @cached_property
    def lateness(self) -> Array:
        """The logarithm of each item's position, or 0 for one that can be read first."""
        return np.log(np.where(self.is_volume, self.positions, 1).clip(1), dtype=np.float32)

    @cached_property
    def members(self) -> Array:
        """The items of all groups that have volumes, with any that have no position."""
        return np.flatnonzero(np.isin(self.groups, self.groups[self.is_volume]))

    @cached_property
    def facet(self) -> SparseRows:
        """(items, groups)"""
        items = np.flatnonzero(self.groups != NO_GROUP)
        return SparseRows.build(items, self.groups[items])

    @cached_property
    def variants(self) -> SparseRows:
        """(items, groups), for only the groups that have no volumes."""
        items = np.flatnonzero((self.groups != NO_GROUP) & ~to_mask(self.members, len(self.groups)))
        return SparseRows.build(items, self.groups[items])

    def list_siblings(self, items: Array) -> Array:
        """Return all the variants of these items' products."""
        return self.variants.transposed.take(self.variants.take(items)[1])[1]

    def list_next(self, had: Array) -> Array:
        """Return the first volume of each series that is not among the items had, nor in one."""
        volumes, following = self._volumes, self._firsts.copy()
        done = np.unique(volumes.items.transposed.take(np.append(had, self._unpack(had)))[1])
        series = self._firsts.searchsorted(done, "right") - 1
        places = np.arange(len(done)) - series.searchsorted(series)
        np.add.at(following, series[done - self._firsts[series] == places], 1)
        is_open = following < np.append(self._firsts[1:], len(volumes.series))
        return volumes.items.take(following[is_open])[1]

    def find_unavailable(self, visible: Array) -> Array:
        """Return the items of the volumes that have no visible edition."""
        volumes = self._volumes.items
        shown = np.bincount(volumes.rows, visible[volumes.columns])
        return volumes.columns[shown[volumes.rows] == 0]

    def find_sequels(self, items: Array) -> tuple[Array, Array]:
        """Return pairs: the place of one of these items, and an item that directly follows it."""
        volumes = self._volumes
        places, own, _ = volumes.items.transposed.take(items)
        goes_on = np.append(np.diff(volumes.series) == 0, False)[own]
        which, sequels, _ = volumes.items.take(own[goes_on] + 1)
        return places[goes_on][which], sequels

    def find_prequels(self, items: Array) -> tuple[Array, Array]:
        """Return pairs: the place of one of these items, and an item that comes before it.

        In each series, only the latest of these items is paired.
        """
        volumes = self._volumes
        places, own, _ = volumes.items.transposed.take(items)
        order = np.argsort(-own)
        latest = order[np.unique(volumes.series[own[order]], return_index=True)[1]]
        firsts = volumes.series.searchsorted(volumes.series[own[latest]])
        sizes = own[latest] - firsts
        earlier = np.repeat(own[latest] - sizes.cumsum(), sizes) + np.arange(sizes.sum())
        which, prequels, _ = volumes.items.take(earlier)
        return np.repeat(places[latest], sizes)[which], prequels

    def _unpack(self, items: Array) -> Array:
        """Return the volumes that any boxed sets among these items hold."""
        places, positions, _ = self.sets.take(items)
        held = set(zip(self.groups[items[places]], positions, strict=True))
        nearby = self.members[np.isin(self.groups[self.members], self.groups[items[places]])]
        return np.array([n for n in nearby if (self.groups[n], self.positions[n]) in held], int)

    @cached_property
    def _volumes(self) -> Volumes:
        """A side story comes after the main volumes, so that it holds none of them up."""
        items = np.flatnonzero(self.is_volume)
        keys = self.positions[items], self.is_side_story[items], self.groups[items]
        items = items[np.lexsort(keys)]
        groups, positions = self.groups[items], self.positions[items]
        starts = (np.diff(groups, prepend=NO_GROUP) != 0) | (np.diff(positions, prepend=0) != 0)
        return Volumes(SparseRows.build(starts.cumsum() - 1, items), groups[starts])

    @cached_property
    def _firsts(self) -> Array:
        """The number of each series' first volume."""
        return np.flatnonzero(np.diff(self._volumes.series, prepend=NO_GROUP))
