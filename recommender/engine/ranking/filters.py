"""Which items a list may hold."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from recommender.engine.arrays import Array, to_mask
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.data.history import History


@dataclass(frozen=True)
class Query:
    """What is asked of a list. Items and categories are named by their ids."""

    limit: int = 10
    offset: int = 0
    category_ids: Collection[int] = ()  # any of these
    excluded_ids: Sequence[int] = ()
    include_seen: bool = False
    only_ids: Sequence[int] | None = None
    next_volumes: bool = False  # of each series, only the first volume that is new to the person
    # The most items that may share a "category", a "creator", a "group" or an attribute's value.
    max_per: Mapping[str, int] = field(default_factory=dict)
    # If given, those limits hold for each run of this many places, and give way to fill it.
    spread_over: int = 0

    @property
    def end(self) -> int:
        return self.offset + self.limit


def find_eligible(catalogue: Catalogue, histories: Sequence[History], query: Query) -> Array:
    """Return (people, items) booleans: whether each person may be offered each item."""
    allowed = catalogue.visible.copy()
    if query.category_ids:
        wanted = np.isin(catalogue.category_ids, list(query.category_ids))
        members = catalogue.categories
        allowed &= to_mask(members.rows[wanted[members.columns]], len(catalogue))
    if query.only_ids is not None:
        allowed &= to_mask(catalogue.index.locate(query.only_ids), len(catalogue))
    if query.excluded_ids:
        allowed &= ~to_mask(catalogue.index.locate(query.excluded_ids), len(catalogue))
    eligible = np.tile(allowed, (len(histories), 1))
    for row, history in zip(eligible, histories, strict=True):
        row[history.dismissed] = False
        if not query.include_seen:
            row[history.items] = False
    return eligible


def drop_later_volumes(catalogue: Catalogue, eligible: Array, had: Array) -> None:
    """Of each series, leave eligible only the items had, and the first volume that is not."""
    series = catalogue.series
    kept = np.append(had, series.list_next(np.append(had, catalogue.skipped_volumes)))
    before = eligible[kept]
    eligible[series.members] = False
    eligible[kept] = before
