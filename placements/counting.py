"""Bring the daily totals and the experiments up to date, and drop the lists that have expired."""

import time

from django.db.models import Sum

from placements.experiments import measure_experiment
from placements.models import DAY, DailyTotal, LastCount, Placement, ServedList, keep_since
from placements.outcomes import count_outcomes, to_day
from ratings.writing.transactions import changing, delete_in_turns

RECOUNTED_DAYS = 14  # for late events and returns. Earlier totals are final.
REST = 20  # times as long as a count took, before the next
QUICK_SECONDS = 0.5
COUNTERS = ["lists", "clicks", "purchases", "revenue", "likes"]


def count_if_due() -> None:
    last = LastCount.load()
    if time.time() > last.timestamp + REST * last.seconds:
        count()
        delete_in_turns(ServedList.objects.filter(timestamp__lt=keep_since() - DAY))


def count_if_quick() -> None:
    """For a page of figures, so that on a small site they are current."""
    lists = ServedList.objects.all()
    if not lists.exists():
        return
    last = LastCount.load()
    if last.seconds < QUICK_SECONDS and (last.timestamp or not lists[10_000:].exists()):
        count()


def count() -> None:
    now, previous = time.time(), LastCount.load().timestamp
    # A day whose first lists or clicks are gone is not counted again, unless it was never finished.
    since = min(max(now - RECOUNTED_DAYS * DAY, keep_since() + DAY), previous) // DAY * DAY
    totals = count_outcomes(since)
    running = [placement for placement in Placement.objects.all() if placement.is_experimenting]
    results = {placement: measure_experiment(placement, now) for placement in running}
    seconds = time.time() - now
    with changing(shared=True):  # so that no placement is deleted meanwhile
        if LastCount.objects.select_for_update().get_or_create(pk=1)[0].timestamp > now:
            return  # a later count has finished first
        _store_totals(totals, since)
        for placement, result in results.items():
            same = Placement.objects.filter(pk=placement.pk, started_at=placement.started_at)
            same.update(result=result)
        LastCount(timestamp=now, seconds=seconds).save()


def _store_totals(totals: list[DailyTotal], since: float) -> None:
    placements = Placement.objects.in_bulk()
    DailyTotal.objects.filter(day__gte=to_day(since)).delete()
    DailyTotal.objects.bulk_create(total for total in totals if total.placement_id in placements)
    sums = DailyTotal.objects.values_list("placement").annotate(*(Sum(name) for name in COUNTERS))
    for key, *values in sums:
        # A return lowers a total, but Prometheus would take a falling counter for a restart.
        old, new = placements[key].counters, {}
        for name, total in zip(COUNTERS, values, strict=True):
            last = old.get(name, {"total": 0, "rises": 0})
            new[name] = {"total": total, "rises": last["rises"] + max(total - last["total"], 0)}
        if new != old:
            Placement.objects.filter(pk=key).update(counters=new)
