"""Which items a list may hold."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from recommender.engine.arrays import Array, to_mask
from recommender.engine.data.attributes import Condition
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.data.history import History, Kind, is_disliked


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
    single_variants: bool = False  # one place for a product's variants, unless groups are capped
    conditions: Sequence[Condition] = ()  # all of these
    excluded_category_ids: Collection[int] = ()
    promoted: Mapping[int, int] = field(default_factory=dict)  # a category's places in each ten
    demoted_ids: Sequence[int] = ()  # these come after all others
    tiers: Sequence[Sequence[int]] = ()  # of a search: each one's items come before the next's
    only_bought: bool = False  # which needs `include_seen`

    @property
    def end(self) -> int:
        return self.offset + self.limit


def find_eligible(catalogue: Catalogue, histories: Sequence[History], query: Query) -> Array:
    """Return (people, items) booleans: whether each person may be offered each item."""
    allowed = catalogue.visible.copy()
    if query.category_ids:
        allowed &= catalogue.find_members(query.category_ids)
    if query.excluded_category_ids:
        allowed &= ~catalogue.find_members(query.excluded_category_ids)
    for condition in query.conditions:
        allowed &= catalogue.find_matches(condition)
    if query.only_ids is not None:
        allowed &= to_mask(catalogue.index.locate(query.only_ids), len(catalogue))
    if query.excluded_ids:
        allowed &= ~to_mask(catalogue.index.locate(query.excluded_ids), len(catalogue))
    eligible = np.tile(allowed, (len(histories), 1))
    for row, history in zip(eligible, histories, strict=True):
        row[history.dismissed] = False
        if not query.include_seen:
            row[history.all_items] = False
        if query.only_bought:
            row &= to_mask(_list_bought(history), len(catalogue))
    return eligible


def drop_later_volumes(catalogue: Catalogue, eligible: Array, had: Array) -> None:
    """Of each series, leave eligible only the items had, and the first volume that is not."""
    series = catalogue.series
    kept = np.append(had, series.list_next(np.append(had, catalogue.skipped_volumes)))
    before = eligible[kept]
    eligible[series.members] = False
    eligible[kept] = before


def list_other_variants(catalogue: Catalogue, own: History, scored: History) -> Array:
    """Return other sizes and colours of what a person has, has dismissed or is looking at."""
    items = np.concatenate([own.all_items, own.dismissed, scored.items])
    return np.setdiff1d(catalogue.series.list_siblings(items), items)


def _list_bought(history: History) -> Array:
    """What the person has bought, unless they went on to dislike it."""
    events = history.events
    bought = np.append(
        history.items[np.isnan(history.levels)], events.items[events.kinds == Kind.PURCHASE]
    )
    return np.setdiff1d(bought, history.items[is_disliked(history.levels)])
