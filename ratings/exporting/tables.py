"""Data on its way out: exact for the import commands, and harmless for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import batched, groupby
from operator import itemgetter
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.utils.http import content_disposition_header

from ratings.models import Alias, Event, Item, Membership, Rating, Scale
from ratings.models.attributes import write_attributes
from ratings.writing.events import EventRow, read_rows

RATING_COLUMNS = ["user", "item", "rating", "timestamp", "rating_scale"]
EVENT_COLUMNS = EventRow._fields
ITEM_COLUMNS = [
    *("item", "categories", "title", "year", "creator", "description", "url", "image_url"),
    *("hidden", "aliases", "group", "position", "attributes"),
]

_FORMULA_STARTS = ("=", "+", "-", "@")


def list_ratings() -> Iterator[tuple[object, ...]]:
    declared = Scale.load().notation
    rows = Rating.objects.order_by("pk").values_list(
        "rater__external_id", "item__external_id", "value", "timestamp"
    )
    for user, item, value, timestamp in rows.iterator(chunk_size=10_000):
        yield user, item, value, format_time(timestamp), declared


def list_events() -> Iterator[tuple[object, ...]]:
    for row in read_rows(Event.objects.order_by("pk")):
        yield *row[:3], format_time(row.timestamp), *row[4:]


def list_items() -> Iterator[list[object]]:
    for batch in batched(Item.objects.order_by("pk").values().iterator(), 900):
        theirs = Q(item__in=[row["id"] for row in batch])
        categories = _join_names(Membership.objects.filter(theirs), "category__name")
        aliases = _join_names(Alias.objects.filter(theirs), "name")
        for row in batch:
            cells = dict(
                row,
                item=row["external_id"],
                categories=categories.get(row["id"], ""),
                aliases=aliases.get(row["id"], ""),
                attributes=write_attributes(row["attributes"]),
            )
            yield [cells[column] for column in ITEM_COLUMNS]


def format_time(timestamp: float | None) -> str | None:
    if timestamp is None:
        return None
    return datetime.fromtimestamp(timestamp, UTC).isoformat().replace("+00:00", "Z")


def write_for_spreadsheets(rows: Iterable[Iterable[object]]) -> bytes:
    """Return the rows as CSV in which no cell can run as a formula."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_defuse, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")  # Excel takes the mark to mean UTF-8


def offer_csv(name: str, rows: Iterable[Iterable[object]]) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(write_for_spreadsheets(rows), "text/csv; charset=utf-8", headers=headers)


def _join_names(rows: QuerySet[Any], field: str) -> dict[int, str]:
    by_item = groupby(sorted(rows.values_list("item", field)), key=itemgetter(0))
    return {pk: "|".join(name for _, name in pairs) for pk, pairs in by_item}


def _defuse(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell
