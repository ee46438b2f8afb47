"""Forecast how much each item will be liked next, from how its audience has been changing.

    log(expected likes) = log popularity + trend + a constant

The trend is a weighted sum of an item's lifts: how far its recent counts exceed what its longer-
term ones predict. The weights are those that would best have forecast the site's own past, from
several moments in it. One moment would not do, since all that follows it shares one week's
accidents.
"""

import numpy as np

from recommender.engine.arrays import Array, map_in_threads
from recommender.engine.data.history import Kind, is_disliked, is_had, is_liked
from recommender.engine.data.log import EventLog
from recommender.engine.data.popularity import score_popularity, to_log_popularity
from recommender.engine.data.privacy import MIN_PEOPLE
from recommender.engine.model import Trends
from recommender.engine.softmax import fit_softmax

# Spans of time are shares of the site's rows, as `EventLog.count_newer` counts them.
HALF_LIVES = (0.1, 0.025, 0.006)
HORIZON = 0.05  # what a forecast is for
MOMENTS = [n / 40 for n in range(1, 17)]  # from which past forecasts are made
LIFT_PRIOR = 3  # people's worth of belief that an item has not changed
# For log popularity, and the lift at each half-life.
DEFAULT_WEIGHTS = np.array([1, 1, 1, 0.5])
LOWEST_WEIGHTS = np.array([0.3, 0, 0, 0])
PRIOR_STRENGTH = np.full(4, 20.0)
MAX_FITTED_ROWS = 1_000_000  # on a larger site, the weights are fitted to a sample of the items
YOUNGEST = 0.3  # items of less than this age count as equally young
TRENDING_LIFT = 2  # an item is trending if it has, and will have, this multiple of its usual share


def learn_trends(log: EventLog) -> Trends | None:
    """Return None for a site with no dates."""
    if np.isnan(log.times[is_had(log.kinds)]).all():
        return None
    is_sampled = np.random.default_rng(0).random(log.item_count) < MAX_FITTED_ROWS / len(log)
    timeline = _Timeline(log)
    weights = _fit(timeline if is_sampled.all() else _Timeline(log.select(is_sampled[log.items])))
    features = timeline.describe(0)
    lifts = features[:, 1:].sum(axis=1)
    trend = (features[:, 1:] @ weights[1:] / weights[0]).astype(np.float32)
    return Trends(trend, np.minimum(lifts, trend) > np.log(TRENDING_LIFT), timeline.measure_youth())


def measure_repeat_rates(log: EventLog) -> Array:
    """Return the log of the share of each item's buyers who bought it again, over the site's."""
    pairs, counts = np.unique(log.number_pairs()[log.kinds == Kind.PURCHASE], return_counts=True)
    items = pairs % max(log.item_count, 1)
    buyers = np.bincount(items, minlength=log.item_count)
    regulars = np.bincount(items[counts > 1], minlength=log.item_count)
    if not regulars.any():
        return np.zeros(log.item_count, np.float32)
    usual = regulars.sum() / buyers.sum()
    regulars = np.where(regulars >= MIN_PEOPLE, regulars, np.minimum(buyers * usual, 1))
    return np.log((regulars / usual + 5) / (buyers + 5), dtype=np.float32)


def _fit(timeline: _Timeline) -> Array:
    features = np.array([*map_in_threads(timeline.describe, MOMENTS)])
    is_known = features[..., 0] != 0
    likes = np.array([timeline.count_next_likes(moment) for moment in MOMENTS]) * is_known
    offsets = np.where(is_known, 0, -100).astype(np.float32)
    if not is_known.any():
        return DEFAULT_WEIGHTS
    features, likes, offsets = (x[:, is_known.any(axis=0)] for x in (features, likes, offsets))
    return fit_softmax(features, likes, offsets, DEFAULT_WEIGHTS, LOWEST_WEIGHTS, PRIOR_STRENGTH)


class _Timeline:
    """The site's ratings and purchases, sorted by item and then from the newest."""

    def __init__(self, log: EventLog) -> None:
        log = log.select(is_had(log.kinds))
        ages = log.count_newer() / np.float32(len(log))
        # The age of the same person's next row for the item, and whether there was one before.
        next_ages, is_first = np.full(len(log), -1, np.float32), np.ones(len(log), bool)
        if log.kinds.any():
            pairs = log.number_pairs()
            order = np.argsort(pairs, kind="stable")
            recurs = np.diff(pairs[order]) == 0
            earlier, later = order[:-1][recurs], order[1:][recurs]
            next_ages[earlier], is_first[later] = ages[later], False
        order = np.lexsort((ages, log.items))
        self.item_count, self.items, self.levels = (
            log.item_count,
            log.items[order],
            log.levels[order],
        )
        self.ages, self.next_ages, self.is_first = ages[order], next_ages[order], is_first[order]

    def count_next_likes(self, moment: float) -> Array:
        """How many people liked each item for the first time, within the horizon of a moment."""
        soon = (self.ages < moment) & (self.ages >= moment - HORIZON)
        items = self.items[soon & self.is_first & is_liked(self.levels)]
        return np.bincount(items, minlength=self.item_count).astype(np.float32)

    def describe(self, moment: float) -> Array:
        """Return (items, 4) features, from each person's latest rows as they stood at a moment."""
        latest = (self.ages >= moment) & (self.next_ages < moment)
        popularity = score_popularity(self.items[latest], self.levels[latest], 1, self.item_count)
        latest &= ~is_disliked(self.levels)
        lifts = self._measure_lifts(self.items[latest], self.ages[latest] - np.float32(moment))
        features = np.column_stack([to_log_popularity(popularity), *lifts])
        return (features * (popularity != 0)[:, None]).astype(np.float32)

    def measure_youth(self) -> Array:
        """Return -log(the share of the site's rows since each item found its third person)."""
        debuts = self._find_third(self.items[self.is_first], self.ages[self.is_first], oldest=True)
        return -np.log(debuts.clip(YOUNGEST, 1))

    def _measure_lifts(self, items: Array, ages: Array) -> list[Array]:
        """For each half-life, log(each item's decayed count / what the longer ones predict)."""
        shares = np.bincount(items, minlength=self.item_count) / max(len(items), 1)
        # An item is only as fresh as its third latest person, so that no trend is one history.
        safe_ages = np.maximum(ages, self._find_third(items, ages)[items])
        lifts = []
        for half_life in HALF_LIVES:
            counts = np.bincount(items, _decay(safe_ages, half_life), self.item_count)
            lifts.append((counts + LIFT_PRIOR) / (shares * counts.sum() + LIFT_PRIOR))
            shares = shares * lifts[-1]
        return list(np.log(lifts))

    def _find_third(self, items: Array, ages: Array, oldest: bool = False) -> Array:
        """Return the age of each item's third newest row, or third oldest; infinity for none."""
        counts = np.bincount(items, minlength=self.item_count)
        known = counts >= MIN_PEOPLE
        rows = counts.cumsum() - (MIN_PEOPLE if oldest else counts - MIN_PEOPLE + 1)
        thirds = np.full(self.item_count, np.inf, np.float32)
        thirds[known] = ages[rows[known]]
        return thirds


def _decay(ages: Array, half_life: float) -> Array:
    return np.exp(np.maximum(ages * np.float32(-np.log(2) / half_life), -40))
