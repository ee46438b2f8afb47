"""Lists for many people, on every core. Ranking holds the GIL, so that takes processes."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from recommender.engine import THREADS
from recommender.engine.arrays import Array, Ragged
from recommender.engine.fallback import Memberships
from recommender.engine.history import History
from recommender.engine.model import Model, Ranking


@dataclass(frozen=True)
class Crowd:
    """Person n has rows starts[n]:starts[n + 1] of the histories."""

    histories: History
    starts: Array
    dismissed: Ragged


@dataclass(frozen=True)
class Order:
    """What is wanted for each person: `count` of the eligible items that are new to them."""

    model: Model
    memberships: Memberships
    eligible: Array
    count: int

    def fill(self, crowd: Crowd) -> tuple[list[int], Ranking]:
        """Return the length of each list, and all of them end to end."""
        rankings = []
        for span, dismissed in zip(pairwise(crowd.starts), crowd.dismissed.split(), strict=True):
            history, eligible = crowd.histories.select(slice(*span)), self.eligible.copy()
            eligible[history.items] = eligible[dismissed] = False
            rankings.append(self.model.rank(history, eligible, self.memberships, self.count))
        items, scores, sources = zip(*rankings, strict=True)
        joined = Ranking(np.concatenate(items), np.concatenate(scores), [*chain(*sources)])
        return list(map(len, items)), joined


_order: Order  # in each of the pool's processes


def rank_crowds(order: Order, crowds: Iterable[Crowd]) -> Iterator[tuple[list[int], Ranking]]:
    """In their order, reading only a few crowds ahead."""
    with ProcessPoolExecutor(THREADS, initializer=_take_order, initargs=(order,)) as pool:
        pending: deque[Future[tuple[list[int], Ranking]]] = deque()
        for crowd in crowds:
            pending.append(pool.submit(_fill_order, crowd))
            if len(pending) > 2 * THREADS:
                yield pending.popleft().result()
        yield from map(Future.result, pending)


def _take_order(order: Order) -> None:
    global _order
    _order = order
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """The pool would leave its processes waiting for ever if the parent were killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _fill_order(crowd: Crowd) -> tuple[list[int], Ranking]:
    return _order.fill(crowd)
