"""From one person's scores to their list."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recommender.engine.arrays import Array, top_k
from recommender.engine.sparse import SparseRows

SPREAD_PLACES = 240  # past these, a list that is spread goes on in plain order


class Cap(NamedTuple):
    facet: SparseRows  # (items, values), such as their creators
    most: int  # items that may share a value


def pick_best(scores: Array, eligible: Array, count: int) -> Array:
    """Return up to `count` eligible items, the highest score first. Ties go to the lower index."""
    candidates = np.flatnonzero(eligible)
    return candidates[top_k(scores[candidates], count)]


def pick_capped(scores: Array, eligible: Array, count: int, caps: Sequence[Cap]) -> Array:
    """Like `pick_best`, but pass over each item that would exceed a cap."""
    if not caps:
        return pick_best(scores, eligible, count)
    eligible, size = eligible.copy(), count
    chosen: list[int] = []
    tallies: list[Counter[int]] = [Counter() for _ in caps]
    while len(chosen) < count and len(candidates := pick_best(scores, eligible, size := 2 * size)):
        for item in candidates.tolist():
            values = [cap.facet.list_columns(item) for cap in caps]
            checks = zip(caps, tallies, values, strict=True)
            if all(tally[value] < cap.most for cap, tally, own in checks for value in own):
                chosen.append(item)
                for tally, own in zip(tallies, values, strict=True):
                    tally.update(own)
            if len(chosen) == count:
                return np.array(chosen)
        eligible[candidates] = False
        for cap, tally in zip(caps, tallies, strict=True):  # or one creator could fill each round
            full = np.array([value for value, used in tally.items() if used >= cap.most], int)
            eligible[cap.facet.transposed.take(full)[1]] = False
    return np.array(chosen, int)


def pick_spread(scores: Array, eligible: Array, count: int, caps: Sequence[Cap], run: int) -> Array:
    """Fill each run of places within the caps as far as possible, and then with the best left."""
    eligible, chosen = eligible.copy(), np.empty(0, int)

    def take(items: Array) -> Array:
        eligible[items] = False
        return np.append(chosen, items)

    for start in range(0, min(count, SPREAD_PLACES), run):
        chosen = take(pick_capped(scores, eligible, run, caps))
        if len(chosen) < start + run:
            chosen = take(pick_best(scores, eligible, start + run - len(chosen)))
    return (
        take(pick_best(scores, eligible, count - len(chosen)))
        if len(chosen) < count
        else chosen[:count]
    )


def order_items(
    scores: Array, eligible: Array, count: int, caps: Sequence[Cap] = (), run: int = 0
) -> tuple[Array, Array]:
    """Return (people, places) items, the best first and padded with 0, and each list's length."""
    lists = [
        pick_spread(row, allowed, count, caps, run)
        if run
        else pick_capped(row, allowed, count, caps)
        for row, allowed in zip(scores, eligible, strict=True)
    ]
    lengths = np.array(list(map(len, lists)))
    items = np.zeros((len(lists), lengths.max()), int)
    items[np.arange(items.shape[1]) < lengths[:, None]] = np.concatenate(lists)
    return items, lengths
