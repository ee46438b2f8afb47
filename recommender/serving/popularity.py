"""Popularity counted from the database, for a site that has no model yet."""

import threading
import time

import numpy as np
from django.db.models import Count

from ratings.models import Rating, Scale
from recommender.engine.arrays import Array
from recommender.engine.data.catalogue import ItemIndex
from recommender.engine.data.popularity import score_popularity
from recommender.queries import read_columns, to_levels

LARGE_SITE = 50_000  # ratings, past which they are counted only once a minute


class LivePopularity:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stamp: int | None = None
        self._recount_after = 0.0
        self._counted = np.empty(0, np.int64), np.empty(0, np.float32)  # keys and their scores

    def read(self, stamp: int, index: ItemIndex, scale: Scale) -> Array:
        """Return each item's popularity. `stamp` changes whenever the ratings do."""
        if self._stamp != stamp and time.monotonic() >= self._recount_after:
            with self._lock:
                self._count(stamp, scale)
        item_ids, scores = self._counted
        positions, popularity = index.locate(item_ids), np.zeros(len(index), np.float32)
        popularity[positions[positions >= 0]] = scores[positions >= 0]
        return popularity

    def _count(self, stamp: int, scale: Scale) -> None:
        if self._stamp == stamp:  # another thread has just done it
            return
        is_large = Rating.objects.all()[LARGE_SITE:].exists()
        if is_large and self._stamp is not None:  # other requests make do with the last count
            self._recount_after = time.monotonic() + 60
        tallies = Rating.objects.values("item_id", "value").annotate(people=Count("*"))
        keys, values, people = read_columns(tallies, item_id=np.int64, value=float, people=np.int64)
        item_ids, items = np.unique(keys, return_inverse=True)
        scores = score_popularity(items, to_levels(values, scale), people, len(item_ids))
        self._counted, self._stamp = (item_ids, scores), stamp
        self._recount_after = time.monotonic() + 60 * is_large
