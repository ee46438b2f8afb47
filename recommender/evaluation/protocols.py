"""What a method may learn from, and what it is then tested on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ratings.errors import InputError
from recommender.engine.data.log import EventLog
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.selection.splits import (
    CalendarCut,
    Trial,
    hold_out_items,
    hold_out_newest,
    split,
)
from recommender.evaluation.datasets import FOLDS, Data

MAX_TESTED_USERS = 2000  # in each split


@dataclass(frozen=True)
class Split:
    data: Data
    log: EventLog  # to learn from
    trials: list[Trial]
    repeats: bool = False  # whether a list may hold what the person has had
    new_items: list[int] | None = None  # if given, lists hold only these

    @cached_property
    def matrix(self) -> RatingMatrix:
        """The ratings and purchases to learn from."""
        return RatingMatrix.from_log(self.log).had


def _split_into_folds(data: Data) -> list[Split]:
    """A random fifth is not what came next, so dates would only mislead."""
    whole, folds = data.matrix.drop_dates(), data.folds
    return [Split(data, *split(whole, folds == n, MAX_TESTED_USERS)) for n in range(FOLDS)]


def _split_off_newest(data: Data) -> list[Split]:
    """Histories are moved to end together, or the calendar would show other people's future."""
    matrix = data.matrix
    held = hold_out_newest(matrix) & ~np.isnan(matrix.times)
    if not held.any():
        raise InputError("No user has ten ratings with dates among them. Use --protocol folds.")
    rest, trials = split(matrix, held, MAX_TESTED_USERS)
    ends = rest.times[rest.starts[1:] - 1]
    return [Split(data, replace(rest, times=rest.times - ends[rest.users]), trials)]


def _cut_calendar(data: Data, repeats: bool) -> list[Split]:
    cut = CalendarCut.find(data.log)
    if not cut or not (trials := cut.list_trials(MAX_TESTED_USERS, repeats)):
        raise InputError("No user has dated rows before and after the cut. Use --protocol folds.")
    return [Split(data, cut.past, trials, repeats)]


def _hide_items(data: Data) -> list[Split]:
    """A tenth of the rated items lose all their ratings, as if they had just been added."""
    items, rest, trials = hold_out_items(data.matrix.drop_dates(), 0, MAX_TESTED_USERS)
    if not trials:
        raise InputError("No user has rated both a hidden item and another. Use --protocol folds.")
    return [Split(data, rest, trials, new_items=items.tolist())]


PROTOCOLS: dict[str, Callable[[Data], list[Split]]] = {
    "folds": _split_into_folds,
    "newest": _split_off_newest,
    "future": partial(_cut_calendar, repeats=False),
    "next-order": partial(_cut_calendar, repeats=True),
    "new-items": _hide_items,
}
