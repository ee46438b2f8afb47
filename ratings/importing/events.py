"""What the rows of a rating file mean when it has event types, orders, quantities or prices."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from django.conf import settings

from ratings.errors import InputError
from ratings.importing.formats.cells import read_amount, read_optional_id
from ratings.importing.formats.delimited import Source, Table, find_header, open_table, simplify
from ratings.importing.report import Report
from ratings.importing.rows import RATINGS, rating_parser
from ratings.models import EventType, Scale
from ratings.writing.events import EventRow, check_event
from ratings.writing.incoming import Row
from ratings.writing.merging import RatingRow
from ratings.writing.opinions import read_clock

_GUEST_ORDERS = replace(RATINGS, required=["order", "item"])
_SPELLINGS = {
    EventType.VIEW: "view viewed viewitem pageview detail detailview click",
    EventType.SAVE: "save saved wishlist addtowishlist bookmark",
    EventType.CART: "cart addtocart addtobasket",
    EventType.PURCHASE: "purchase purchased buy bought order transaction",
    EventType.RETURN: "return returned refund refunded cancel cancelled canceled",
}
_TYPES = {word: type_.value for type_, words in _SPELLINGS.items() for word in words.split()}
SAMPLED_ROWS = 1000


def open_ratings(source: Source) -> Table:
    """Open a file of ratings or events. One that has only guests' orders needs no users."""
    try:
        table = open_table(source, RATINGS)
    except InputError:
        orders = find_header(source, _GUEST_ORDERS)
        if not orders or "user" in orders.positions or orders.ignored:  # which may be the users
            raise
        table = orders
    if {"rating", "type"} <= table.positions.keys() and "type" not in source.columns:
        texts = (cells[table.positions["type"]] for _, cells in islice(table, SAMPLED_ROWS))
        if not any(simplify(text) in _TYPES for text in texts):  # such as "film" or "series"
            del table.positions["type"]
    return table


def has_events(table: Table) -> bool:
    return not table.positions.keys().isdisjoint(["type", "order", "quantity", "price"])


def read_rated(table: Table, declared: Scale, site: Scale, report: Report) -> Iterator[Row]:
    """Yield the file's ratings, converted to the site's scale, and its events."""
    parse = rating_parser(table, declared, site)
    if not has_events(table):
        yield from report.read(table, parse)
        return
    notes: Counter[str] = Counter()
    yield from chain.from_iterable(report.read(table, _event_parser(table, parse, notes)))
    report.notes += [f"{note}: {count:,}." for note, count in notes.items()]


def _event_parser(
    table: Table, parse_rating: Callable[[list[str]], RatingRow], notes: Counter[str]
) -> Callable[[list[str]], list[Row]]:
    """A row with a rating is also an event only if it has a type."""
    read_type = _column_reader(table, "type", _read_type)
    read_order, read_list = (_column_reader(table, n, read_optional_id) for n in ("order", "list"))
    read_quantity, read_price = (
        _column_reader(table, n, read_amount) for n in ("quantity", "price")
    )
    days = settings.RECSITE_VIEW_DAYS
    expired = read_clock() - days * 86_400

    def parse(cells: list[str]) -> list[Row]:
        user, item, value, timestamp = rating = parse_rating(cells)
        rows: list[Row] = []
        if value is not None:
            if not user:
                raise InputError("a rating needs a user")
            rows.append(rating)
        type_ = read_type(cells)
        if rows and not type_:
            return rows
        quantity = read_quantity(cells)
        if quantity == 0:
            notes["Left out for a quantity of 0"] += 1
            return rows
        if type_ == EventType.VIEW and timestamp is not None and timestamp < expired:
            notes[f"Views that will soon be pruned, as over RECSITE_VIEW_DAYS ({days}) old"] += 1
        details = (read_order(cells), quantity, read_price(cells), read_list(cells))
        return [*rows, check_event(EventRow(user, item, type_ or "purchase", timestamp, *details))]

    return parse


def _column_reader(
    table: Table, name: str, read: Callable[[str, str], Any]
) -> Callable[[list[str]], Any]:
    """Return a function of a row's cells. A column that the file lacks is read as blank."""
    position = table.positions.get(name)
    if position is None:
        blank = read("", name)
        return lambda cells: blank

    @lru_cache(maxsize=5000)
    def read_text(text: str) -> Any:
        try:
            return read(text, name)
        except InputError as error:
            raise InputError(f"{error}; to ignore that column, give --column {name}=") from None

    return lambda cells: read_text(cells[position])


def _read_type(text: str, what: str) -> str:
    if text.strip() and simplify(text) not in _TYPES:
        raise InputError(f"the {what} {text[:50]!r} is none of {', '.join(EventType.values)}")
    return _TYPES.get(simplify(text), "")
