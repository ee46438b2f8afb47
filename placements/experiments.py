"""What a placement's experiment has shown so far.

Each person counts once, in the group of their first list, with all that they did in the week after
it. So nobody's figure changes later, which looking every day requires.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import F, QuerySet, Value
from django.db.models.functions import Coalesce

from placements.intervals import MIN_ACTIVE, MIN_PEOPLE, Difference, Sample, compare
from placements.models import DAY, Goal, Placement, ServedList
from placements.outcomes import CLICKS, select_likes
from ratings.models import Event, EventType

FOLLOWED_DAYS = 7


def measure_experiment(placement: Placement, now: float) -> dict[str, Any]:
    """Return the placement's `result`."""
    assert placement.started_at
    lists = placement.lists.since(placement.started_at).exclude(rater=None)
    firsts: dict[int, tuple[float, bool]] = {}
    rows = lists.order_by("timestamp").values_list("rater", "timestamp", "is_held_back")
    for rater_id, timestamp, is_held_back in rows.iterator():
        firsts.setdefault(rater_id, (timestamp, is_held_back))
    span = FOLLOWED_DAYS * DAY
    outcomes = {rater_id: 0.0 for rater_id, (start, _) in firsts.items() if start + span <= now}
    for rater_id, timestamp, amount in _list_outcomes(placement.goal, lists, placement.started_at):
        if rater_id in outcomes and 0 <= timestamp - firsts[rater_id][0] < span:
            outcomes[rater_id] += amount
    usual, held_back = (
        Sample.describe([outcome for id_, outcome in outcomes.items() if firsts[id_][1] == side])
        for side in (False, True)
    )
    samples = {"usual": usual, "held_back": held_back, "waiting": len(firsts) - len(outcomes)}
    return describe_design(placement) | samples


def describe_design(placement: Placement) -> dict[str, Any]:
    """Return what is compared. A result keeps this, as the placement may change afterwards."""
    kinds = [placement.get_kind_display(), placement.get_held_back_kind_display()]
    return {"goal": placement.goal, "kinds": kinds}


def _list_outcomes(goal: str, lists: QuerySet[ServedList], since: float) -> Iterable[Any]:
    """Return rows of a rater's key, a time and an amount. They need not have come from a list."""
    rows: QuerySet[Any] = Event.objects.standing().filter(type=EventType.PURCHASE)
    amount: Any = Value(1)
    if goal == Goal.LIKES:
        rows = select_likes(since)
    elif goal == Goal.CLICKS:
        rows = Event.objects.filter(type__in=CLICKS, list__in=lists.values("pk"))
    elif goal == Goal.REVENUE:
        amount = Coalesce(F("price"), 0.0) * Coalesce(F("quantity"), 1.0)
    rows = rows.filter(rater__in=lists.values("rater"), timestamp__gte=since)
    return rows.values_list("rater", "timestamp", amount).iterator()


@dataclass(frozen=True)
class Verdict:
    goal: str
    kinds: list[str]  # of the usual list and the other
    usual: Sample
    held_back: Sample
    waiting: int  # people whose week is not over
    is_running: bool

    @classmethod
    def read(cls, placement: Placement) -> Verdict | None:
        """Return None if the placement has never had an experiment."""
        if not placement.started_at:
            return None
        result = describe_design(placement) | placement.result
        usual, held_back = (Sample(*result.get(name, ())) for name in ("usual", "held_back"))
        waiting, is_running = result.get("waiting", 0), placement.is_experimenting
        return cls(result["goal"], result["kinds"], usual, held_back, waiting, is_running)

    @property
    def difference(self) -> Difference | None:
        return compare(self.usual, self.held_back)

    @property
    def headline(self) -> str:
        if (difference := self.difference) and difference.is_clear:
            return "The usual list is better" if difference.low > 0 else "The other list is better"
        return "Too early to tell" if self.is_running else "Ended with no clear difference"

    @property
    def explanation(self) -> str:
        if not (difference := self.difference):
            return (
                f"Each group needs {MIN_PEOPLE} people whose week is over, and about {MIN_ACTIVE} "
                f"with any {self.goal}."
            )
        estimate, low, high = (f"{n:+.3g}" if abs(n) < 100 else f"{n:+,.0f}" for n in difference)
        return (
            f"{self.goal.capitalize()} per person in a week: {estimate} with the usual list "
            f"(95% interval {low} to {high})."
        )
