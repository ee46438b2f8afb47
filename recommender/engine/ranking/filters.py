"""Which items a list may hold."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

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

    @property
    def end(self) -> int:
        return self.offset + self.limit


def find_eligible(catalogue: Catalogue, histories: Sequence[History], query: Query) -> Array:
    """Return (people, items) booleans: whether each person may be offered each item."""
    allowed = catalogue.visible.copy()
    if query.category_ids:
        wanted = np.isin(catalogue.category_ids, list(query.category_ids))
        allowed &= to_mask(
            catalogue.member_items[wanted[catalogue.member_categories]], len(catalogue)
        )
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
