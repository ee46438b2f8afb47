"""Data on its way out: exact for the import commands, and harmless for spreadsheets."""

import csv
import io
from collections.abc import Iterable
from datetime import UTC, datetime

from django.http import HttpResponse
from django.utils.http import content_disposition_header

_FORMULA_STARTS = ("=", "+", "-", "@")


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
