"""A month of simulated traffic on two placements, each with an experiment."""

import time
import uuid
from collections.abc import Iterator
from itertools import batched

import numpy as np

from placements.models import DAY, Goal, Kind, Placement
from placements.recording import RECORDS_AT_A_TIME, Served, store_records
from ratings.models import EventType, Rater
from ratings.writing.events import EventRow
from ratings.writing.incoming import Row
from ratings.writing.opinions import store_ratings

DAYS = 30
VISITS = 4  # a person's, on average
PRICE = 3.99  # of renting a film
CHANCE_TO_BUY = 0.4  # after a click
CHANCE_TO_RATE = 0.3


def simulate_traffic() -> None:
    rng, start = np.random.default_rng(0), time.time() - DAYS * DAY
    people = list(Rater.objects.order_by("pk"))
    film_page = Placement.objects.create(
        name="film page (simulated)",
        kind=Kind.SIMILAR,
        rules="limit=6",
        held_back_percent=40,
        started_at=start,
    )
    newsletter = Placement.objects.create(
        name="newsletter (simulated)",
        rules="limit=4\nmax_per=creator:1",
        held_back_percent=40,
        held_back_kind=Kind.TRENDING,
        goal=Goal.CLICKS,
        started_at=start,
    )
    # The chances of a click in the usual list and in the other: one real difference, and none.
    for placement, audience, chances in (
        (film_page, people[:1000], (0.35, 0.08)),
        (newsletter, people[1000:1200], (0.15, 0.15)),
    ):
        lists: list[Served] = []
        store_ratings(
            [row for rater in audience for row in _visit(placement, rater, chances, lists, rng)]
        )
        for batch in batched(lists, RECORDS_AT_A_TIME):
            store_records(batch)


def _visit(
    placement: Placement,
    rater: Rater,
    chances: tuple[float, float],
    lists: list[Served],
    rng: np.random.Generator,
) -> Iterator[Row]:
    """Add the person's lists, and yield what they do. They rent again the films that they love."""
    favourites = list(
        rater.ratings.order_by("-value", "item").values_list("item", "item__external_id", "value")[
            :6
        ]
    )
    user, is_held_back, now = (
        rater.external_id,
        placement.holds_back(rater.external_id),
        time.time(),
    )
    for moment in (now - rng.uniform(0.01, DAYS, rng.poisson(VISITS)) * DAY).tolist():
        id_, shown = uuid.uuid4().hex, [row[0] for row in favourites]
        lists.append(Served(id_, placement.pk, rater.pk, moment, shown, True, is_held_back))
        if rng.random() < chances[is_held_back]:
            _, item, value = favourites[rng.integers(len(favourites))]
            yield EventRow(user, item, EventType.VIEW, moment + 10, list=id_)
            if rng.random() < CHANCE_TO_BUY:
                yield EventRow(user, item, EventType.PURCHASE, moment + 60, price=PRICE)
            if rng.random() < CHANCE_TO_RATE:
                yield user, item, value, moment + 120
