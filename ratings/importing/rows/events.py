"""Read rows as events, in a file that has event types, orders, quantities or prices."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from django.conf import settings

from ratings.errors import InputError
from ratings.importing.cells import read_amount, read_optional_id
from ratings.importing.formats.sheets import Cells
from ratings.importing.planning.doubts import DoubtError, sample_unused
from ratings.importing.planning.layouts import simplify
from ratings.importing.planning.plans import Plan
from ratings.models import EventType
from ratings.writing.events import EventRow, check_event
from ratings.writing.incoming import Row
from ratings.writing.merging import RatingRow
from ratings.writing.opinions import read_clock

_SPELLINGS = {
    EventType.VIEW: "view viewed viewitem pageview pv detail detailview click",
    EventType.SAVE: "save saved wishlist addtowishlist bookmark fav",
    EventType.CART: "cart addtocart addtobasket",
    EventType.PURCHASE: "purchase purchased buy bought order transaction",
    EventType.RETURN: "return returned refund refunded cancel cancelled canceled",
}
_TYPES = {word: type_.value for type_, words in _SPELLINGS.items() for word in words.split()}
_NO_INTEREST = {"impression", "removefromcart", "removefromwishlist", "skip"}
_TYPE_HEADERS = {"action", "activity", "interaction", "behavior", "behaviour"}


def has_events(plan: Plan) -> bool:
    return is_shop(plan) or any(map(plan.find, ["type", "cancelled", "returned"]))


def is_shop(plan: Plan) -> bool:
    return any(map(plan.find, ["order", "quantity", "price"]))


def settle_event_columns(plan: Plan) -> None:
    """Drop the meanings that a usual header has only in a log of events, and ask for lost types."""
    idle = []
    if not is_shop(plan):
        idle += plan.find("returned") + (plan.find("cancelled") if plan.find("rating") else [])
    if plan.find("rating"):  # the type may be "film" or "series"
        idle += [
            use
            for use in plan.find("type")
            if not any(simplify(text) in _TYPES for text in plan.table.sample([use.position])[0])
        ]
    plan.uses = [use for use in plan.uses if use not in idle or plan.is_settled(use.column.means)]
    if plan.find("type") or plan.find("rating") or plan.is_settled("type"):
        return
    for position, values in sample_unused(plan).items():
        words, name = set(map(simplify, values)), plan.table.name_column(position)
        types = {_TYPES[word] for word in words & _TYPES.keys()}
        is_status = position not in plan.unused  # whose cancellations are read already
        is_telling = types - {EventType.PURCHASE} - ({EventType.RETURN} if is_status else set())
        if len(words) <= 20 and (
            is_telling or (simplify(name) in _TYPE_HEADERS and len(words) > 1)
        ):
            raise DoubtError(
                f"Does the column {name!r} tell purchases from views, returns and the like? If so, "
                f"say --column type={position + 1}. If every row is a purchase, say --column type= "
                "instead.",
                position,
            )


def make_event_parser(
    plan: Plan, parse_rating: Callable[[Cells], RatingRow], notes: Counter[str]
) -> Callable[[Cells], list[Row]]:
    """A row with a rating is also an event only if it has a type."""
    read_type = _make_reader(plan, "type", _read_type)
    read_order, read_list = (_make_reader(plan, n, read_optional_id) for n in ("order", "list"))
    read_quantity, read_price = (_make_reader(plan, n, read_amount) for n in ("quantity", "price"))
    cancellations = [
        plan.make_use_reader(use) for use in plan.find("cancelled") + plan.find("returned")
    ]
    days = settings.RECSITE_VIEW_DAYS
    expired = read_clock() - days * 86_400

    def parse(cells: Cells) -> list[Row]:
        user, item, value, timestamp = rating = parse_rating(cells)
        rows: list[Row] = []
        if value is not None:
            if not user:
                raise InputError("a rating needs a user")
            rows.append(rating)
        type_ = read_type(cells)
        if type_ in _NO_INTEREST:
            notes["Left out as showing no interest, such as impressions and removals"] += 1
            return rows
        if rows and not type_:
            return rows
        quantity = read_quantity(cells)
        if quantity == 0:
            notes["Left out for a quantity of 0"] += 1
            return rows
        if type_ == EventType.VIEW and timestamp is not None and timestamp < expired:
            notes[f"Views that will soon be pruned, as over RECSITE_VIEW_DAYS ({days}) old"] += 1
        details = (read_order(cells), quantity, read_price(cells), read_list(cells))
        event = check_event(EventRow(user, item, type_ or "purchase", timestamp, *details))
        rows.append(event)
        # A return alone could undo an earlier purchase, in another order.
        if (
            cancellations
            and event.type == EventType.PURCHASE
            and any(read(cells) == "true" for read in cancellations)
        ):
            notes["Cancelled or refunded, and so stored with a return"] += 1
            rows.append(event._replace(type=EventType.RETURN.value))
        return rows

    return parse


def _make_reader(plan: Plan, name: str, read: Callable[[str, str], Any]) -> Callable[[Cells], Any]:
    """Return a function of a row's cells. A column that the file lacks is read as blank."""
    if not plan.find(name):
        blank = read("", name)
        return lambda cells: blank
    read_cell = plan.make_reader(name)

    @lru_cache(maxsize=5000)
    def read_text(text: str) -> Any:
        try:
            return read(text, name)
        except InputError as error:
            if name == "type":  # ignoring that would make a purchase of every row
                raise
            raise InputError(f"{error}; to ignore that column, give --column {name}=") from None

    return lambda cells: read_text(read_cell(cells))


def _read_type(text: str, what: str) -> str:
    if simplify(text) in _NO_INTEREST:
        return simplify(text)
    if text.strip() and simplify(text) not in _TYPES:
        raise InputError(f"the {what} {text[:50]!r} is none of {', '.join(EventType.values)}")
    return _TYPES.get(simplify(text), "")
