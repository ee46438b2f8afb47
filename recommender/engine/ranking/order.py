"""From one person's scores to their list."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from recommender.engine.arrays import Array, top_k
from recommender.engine.sparse import SparseRows

SPREAD_PLACES = 240  # past these, a list that is spread goes on in plain order
PROMOTION_RUN = 10  # places, of which a promotion claims some
FIRST_PROMOTED = 2  # the third place at the latest, so that a short strip has one too


class Cap(NamedTuple):
    facet: SparseRows  # (items, values), such as their creators
    most: int  # items that may share a value


class Promotion(NamedTuple):
    members: Array  # for each item, whether it is promoted
    least: int  # places of each PROMOTION_RUN


def pick_best(scores: Array, eligible: Array, count: int) -> Array:
    """Return up to `count` eligible items, the highest score first. Ties go to the lower index."""
    candidates = np.flatnonzero(eligible)
    return candidates[top_k(scores[candidates], count)]


def pick_capped(
    scores: Array,
    eligible: Array,
    count: int,
    caps: Sequence[Cap],
    promotions: Sequence[Promotion] = (),
) -> Array:
    """Like `pick_best`, but pass over what would exceed a cap, and lift what is promoted.

    Places are filled one by one whatever the count, so a shorter list is the start of a longer one.
    """
    if not caps and not promotions:
        return pick_best(scores, eligible, count)
    picker, reserved = _Picker(scores, caps, count), _reserve_places(promotions)
    best = picker.take_best(eligible)
    best_promoted = [picker.take_best(eligible & members) for members, _ in promotions]
    chosen: list[int] = []
    while len(chosen) < count:
        place, item = len(chosen) % PROMOTION_RUN, None
        if place in reserved:
            number, due = reserved[place]
            if promotions[number].members[chosen[len(chosen) - place :]].sum() < due:
                item = next(best_promoted[number], None)
        if item is None and (item := next(best, None)) is None:
            break
        chosen.append(item)
    return np.array(chosen, int)


def pick_spread(
    scores: Array,
    eligible: Array,
    count: int,
    caps: Sequence[Cap],
    run: int,
    promotions: Sequence[Promotion] = (),
) -> Array:
    """Fill each run of places within the caps as far as possible, and then with the best left."""
    eligible, chosen = eligible.copy(), np.empty(0, int)

    def take(items: Array) -> Array:
        eligible[items] = False
        return np.append(chosen, items)

    for start in range(0, min(count, SPREAD_PLACES), run):
        chosen = take(pick_capped(scores, eligible, run, caps, promotions))
        if len(chosen) < start + run:
            chosen = take(pick_best(scores, eligible, start + run - len(chosen)))
    return (
        take(pick_best(scores, eligible, count - len(chosen)))
        if len(chosen) < count
        else chosen[:count]
    )


def order_items(
    scores: Array,
    eligible: Array,
    count: int,
    caps: Sequence[Cap] = (),
    run: int = 0,
    promotions: Sequence[Promotion] = (),
) -> tuple[Array, Array]:
    """Return (people, places) items, the best first and padded with 0, and each list's length."""
    lists = [
        pick_spread(row, allowed, count, caps, run, promotions)
        if run
        else pick_capped(row, allowed, count, caps, promotions)
        for row, allowed in zip(scores, eligible, strict=True)
    ]
    lengths = np.array(list(map(len, lists)))
    items = np.zeros((len(lists), lengths.max()), int)
    items[np.arange(items.shape[1]) < lengths[:, None]] = np.concatenate(lists)
    return items, lengths


def _reserve_places(promotions: Sequence[Promotion]) -> dict[int, tuple[int, int]]:
    """Space the claims evenly. Return, by place, a promotion and how many it is due by then."""
    claims = sorted(
        ((due - 0.5) / least, number, due)
        for number, (_, least) in enumerate(promotions)
        for due in range(1, least + 1)
    )
    first = min(FIRST_PROMOTED, PROMOTION_RUN // max(len(claims), 1) - 1)
    return {
        first + turn * PROMOTION_RUN // len(claims): (number, due)
        for turn, (_, number, due) in enumerate(claims)
    }


class _Picker:
    """Takes items for one list, each at most once and within the caps."""

    def __init__(self, scores: Array, caps: Sequence[Cap], expected: int) -> None:
        self._scores, self._caps, self._expected = scores, caps, expected
        self._tallies: list[Counter[int]] = [Counter() for _ in caps]
        self._taken: set[int] = set()

    def take_best(self, eligible: Array) -> Iterator[int]:
        """Take, each time it is asked, the best of these items that is still allowed."""
        eligible, size = eligible.copy(), self._expected
        while len(candidates := pick_best(self._scores, eligible, size := 2 * size)):
            yield from filter(self._take, candidates.tolist())
            eligible[candidates] = False
            for cap, tally in zip(self._caps, self._tallies, strict=True):
                # Drop these at once, or one creator could fill each round.
                full = np.array([value for value, used in tally.items() if used >= cap.most], int)
                eligible[cap.facet.rows[np.isin(cap.facet.columns, full)]] = False

    def _take(self, item: int) -> bool:
        values = [cap.facet.list_columns(item) for cap in self._caps]
        checks = zip(self._caps, self._tallies, values, strict=True)
        if item in self._taken or any(t[v] >= cap.most for cap, t, own in checks for v in own):
            return False
        self._taken.add(item)
        for tally, own in zip(self._tallies, values, strict=True):
            tally.update(own)
        return True
