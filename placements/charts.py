"""Placements' figures for the admin: sums, and bars for each day."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from placements.experiments import Verdict
from placements.models import DailyTotal, Placement
from placements.outcomes import to_day

COLUMNS = ["lists", "clicked_lists", "clicks", "purchases", "revenue", "likes"]
CHARTED = {
    "lists": ("Lists", "{:,.0f}"),
    "click_rate": ("Click rate", "{:.1%}"),
    "purchases": ("Purchases", "{:,.0f}"),
    "revenue": ("Revenue", "{:,.2f}"),
    "likes": ("Likes", "{:,.0f}"),
}
HEIGHT = 100


class Bar(NamedTuple):
    day: date
    label: str
    height: int  # out of HEIGHT


class Chart(NamedTuple):
    title: str
    overall: str
    highest: str
    bars: list[Bar]


@dataclass(frozen=True)
class Overview:
    placement: Placement
    charts: list[Chart]
    verdict: Verdict | None


def describe(placements: Sequence[Placement], day_count: int) -> list[Overview]:
    today = to_day(time.time())
    days = [today - timedelta(n) for n in reversed(range(day_count))]
    totals: dict[int, dict[date, DailyTotal]] = defaultdict(dict)
    for total in DailyTotal.objects.filter(placement__in=placements, day__gte=days[0]):
        totals[total.placement_id][total.day] = total
    return [
        Overview(
            placement,
            _plot([totals[placement.pk].get(day) or DailyTotal(day=day) for day in days]),
            Verdict.read(placement),
        )
        for placement in placements
    ]


def _plot(totals: Sequence[DailyTotal]) -> list[Chart]:
    whole = DailyTotal(**{name: sum(getattr(total, name) for total in totals) for name in COLUMNS})
    charts = []
    for name, (title, form) in CHARTED.items():
        values = [getattr(total, name) for total in totals]
        highest = max(0, *values)
        bars = [
            Bar(total.day, form.format(value), round(HEIGHT * max(value, 0) / (highest or 1)))
            for total, value in zip(totals, values, strict=True)
        ]
        charts.append(Chart(title, form.format(getattr(whole, name)), form.format(highest), bars))
    return charts
