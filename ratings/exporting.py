"""Data on its way out: exact for the import commands, and harmless for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from ratings.catalogue import FIELDS
from ratings.models import Item, Rating, Scale

RATING_COLUMNS = ["user", "item", "rating", "timestamp", "rating_scale"]
ITEM_COLUMNS = ["item", "categories", *FIELDS, "aliases"]

_FORMULA_STARTS = ("=", "+", "-", "@")


def list_ratings() -> Iterator[tuple[object, ...]]:
    scale = Scale.load()
    declared = f"{scale.minimum!r}:{scale.maximum!r}:{scale.step!r}".replace(
        ".0:", ":"
    ).removesuffix(".0")
    rows = Rating.objects.order_by("pk").values_list(
        "rater__external_id", "item__external_id", "value", "timestamp"
    )
    for user, item, value, timestamp in rows.iterator(chunk_size=10_000):
        yield user, item, value, format_time(timestamp), declared


def list_items() -> Iterator[list[object]]:
    items = Item.objects.order_by("pk").prefetch_related("categories", "aliases")
    for item in items.iterator(chunk_size=900):
        categories, aliases = (
            "|".join(sorted(map(str, rows.all()))) for rows in (item.categories, item.aliases)
        )
        yield [item.external_id, categories, *(getattr(item, name) for name in FIELDS), aliases]


def format_time(timestamp: float | None) -> str | None:
    if timestamp is None:
        return None
    return datetime.fromtimestamp(timestamp, UTC).isoformat().replace("+00:00", "Z")


def write_for_spreadsheets(rows: Iterable[Iterable[object]]) -> bytes:
    """CSV in which no cell can run as a formula."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_defuse, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")  # Excel takes the mark to mean UTF-8


def offer_csv(name: str, rows: Iterable[Iterable[object]]) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(write_for_spreadsheets(rows), "text/csv; charset=utf-8", headers=headers)


def _defuse(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell
