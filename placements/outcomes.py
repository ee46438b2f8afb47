"""Credit clicks, purchases and likes to the lists that led to them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime
from operator import itemgetter
from typing import Any, NamedTuple

from django.db.models import Count, F, QuerySet
from django.db.models.functions import Floor

from placements.models import DAY, DailyTotal, ServedList
from ratings.models import Event, EventType, Rating, Scale
from ratings.models.events import EventQuerySet
from recommender.engine.data.history import LIKED

CLICKS = [EventType.VIEW, EventType.CART]  # if they name a list
AFTER_CLICK = 7 * DAY  # within which a purchase or a like of the clicked item counts
AFTER_SHOWING = 3600  # within which a like counts with no click, as cards can be rated in place


class Origin(NamedTuple):
    """Where a list's outcomes are counted."""

    placement_id: int
    day: date


class Touches:
    """When people last had to do with items through lists."""

    def __init__(self, span: float) -> None:
        self._span = span
        self._by_pair: dict[tuple[int, int], list[tuple[float, Origin]]] = defaultdict(list)

    def add(self, rater_id: int, item_id: int, timestamp: float, origin: Origin) -> None:
        """Add them in the order of time."""
        self._by_pair[rater_id, item_id].append((timestamp, origin))

    def find(self, rater_id: int, item_id: int, timestamp: float) -> Origin | None:
        """Return the origin of the last touch before this time, if it is recent enough."""
        touches = self._by_pair.get((rater_id, item_id), [])
        place = bisect_right(touches, timestamp, key=itemgetter(0))
        is_recent = place and timestamp - touches[place - 1][0] <= self._span
        return touches[place - 1][1] if is_recent else None


def to_day(timestamp: float) -> date:
    return datetime.fromtimestamp(timestamp, UTC).date()


def select_likes(since: float) -> QuerySet[Rating]:
    scale = Scale.load()
    return Rating.objects.filter(
        timestamp__gte=since, value__gte=scale.minimum + LIKED * scale.span
    )


def count_outcomes(since: float) -> list[DailyTotal]:
    """Return the totals of the lists from this time on, which must be the start of a day."""
    lists = ServedList.objects.since(since).exclude(item_ids=[])
    days = lists.values("placement", day=Floor(F("timestamp") / DAY)).annotate(count=Count("*"))
    totals: dict[Origin, DailyTotal] = {}
    for row in days:
        origin = Origin(row["placement"], to_day(row["day"] * DAY))
        totals[origin] = DailyTotal(**origin._asdict(), lists=row["count"])
    # A purchase goes to the last click even if its list is older, so earlier clicks matter too.
    events: Any = Event.objects.exclude(list="").filter(timestamp__gte=since - AFTER_CLICK)
    named = ServedList.objects.filter(pk__in=events.values("list"))
    origins, shown = {}, {}
    for id_, key, moment, keys in named.values_list("id", "placement", "timestamp", "item_ids"):
        origins[id_], shown[id_] = Origin(key, to_day(moment)), keys

    def total_of(origin: Origin | None) -> DailyTotal:
        return (origin and totals.get(origin)) or DailyTotal()  # which nobody keeps

    clicked, touches = defaultdict(set), Touches(AFTER_CLICK)
    clicks = events.filter(type__in=CLICKS).order_by("timestamp")
    for rater_id, item_id, moment, id_ in clicks.values_list("rater", "item", "timestamp", "list"):
        if item_id in shown.get(id_, ()):
            clicked[id_].add(item_id)
        if rater_id and id_ in origins:  # also for another size of what was shown
            touches.add(rater_id, item_id, moment, origins[id_])
    for id_, item_ids in clicked.items():
        total = total_of(origins[id_])
        total.clicked_lists += 1
        total.clicks += len(item_ids)
    for purchase in _list_purchases(events, since):
        pair = purchase.rater_id, purchase.item_id
        total = total_of(origins.get(purchase.list) or touches.find(*pair, purchase.timestamp))
        total.purchases += 1
        total.revenue += (purchase.price or 0) * (purchase.quantity or 1)
    likes = select_likes(since).filter(rater__in=lists.values("rater"))
    liked: list[Any] = list(likes.values_list("rater", "item", "timestamp"))
    showings = _list_showings(
        lists.filter(rater__in=likes.values("rater")), {row[:2] for row in liked}
    )
    for like in liked:
        total_of(touches.find(*like) or showings.find(*like)).likes += 1
    return list(totals.values())


def _list_purchases(events: EventQuerySet, since: float) -> Iterator[Any]:
    """Yield the purchases that name a list, and any others by the people in these events."""
    fields = ["rater_id", "item_id", "timestamp", "list", "price", "quantity"]
    theirs = Event.objects.filter(rater__in=events.values("rater"), list="")
    for rows in (events, theirs):
        purchases = rows.standing().filter(type=EventType.PURCHASE, timestamp__gte=since)
        yield from purchases.values_list(*fields, named=True).iterator()


def _list_showings(lists: QuerySet[ServedList], pairs: set[tuple[int, int]]) -> Touches:
    """Return when these pairs' raters were shown their items."""
    showings = Touches(AFTER_SHOWING)
    rows = lists.order_by("timestamp").values_list("rater", "item_ids", "timestamp", "placement")
    for rater_id, item_ids, timestamp, placement_id in rows.iterator():
        for item_id in item_ids:
            if (rater_id, item_id) in pairs:
                showings.add(rater_id, item_id, timestamp, Origin(placement_id, to_day(timestamp)))
    return showings
