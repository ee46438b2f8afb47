"""Find the few highest of many scores. Ties go to the lower position, so pages never overlap."""

from collections.abc import Callable

import numpy as np

from recommender.engine.arrays import Array, cut

SHORTLIST = 5  # candidates for each place
LEAST_SCORE = 1e-30


def best_first(scores: Array, count: int) -> Array:
    """Return their positions."""
    (leaders,) = (scores >= _find_floor(scores, count)).nonzero()
    return leaders[(-scores[leaders]).argsort(kind="stable")[:count]]


def best_under(ceilings: Array, score: Callable[[Array], Array], count: int) -> tuple[Array, Array]:
    """Return the positions and values of the best positive scores, working out few of them.

    `score` takes positions, and gives none more than its ceiling.
    """
    floor = _find_floor(ceilings, SHORTLIST * count)
    while True:
        (shortlist,) = (ceilings >= max(floor, LEAST_SCORE)).nonzero()
        scores = np.concatenate([score(piece) for piece in cut(shortlist)])
        best = (-scores).argsort(kind="stable")[:count]
        if floor <= LEAST_SCORE or scores[best[-1]] >= floor:
            best = best[scores[best] > 0]
            return shortlist[best], scores[best]
        floor = scores[best[-1]]  # whatever could still beat that is on the next shortlist


def _find_floor(scores: Array, count: int) -> float:
    """A score that at least `count` reach, and seldom many more; −∞ if there are few in all.

    It is taken from the best of each of several lanes. A partition would crawl on many zeros.
    """
    lanes = 4 * count + 128
    if not count or len(scores) < 2 * lanes:
        return -np.inf
    peaks = scores[: len(scores) // lanes * lanes].reshape(-1, lanes).max(axis=0)
    peaks.sort()
    return peaks[-count]
