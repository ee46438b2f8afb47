"""Turn the cells of a column of dates or times into Unix time."""

import re
import warnings
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import cached_property, lru_cache

from dateutil import parser

from ratings.errors import InputError
from ratings.importing.cells import is_missing, is_number
from ratings.writing.opinions import CLOCK_TOLERANCE, check_time, read_clock, read_epoch

DATE_ORDERS = ("dmy", "mdy")
YEAR_1980, YEAR_1990 = 315_532_800, 631_152_000

_COMPACT_DATE = re.compile(r"(19|20)\d{6}(\d{4}|\d{6})?")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d\d|\d{4})(?![\d:])")
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC) ?([-+][\d:]+)(?: \(.*\))?", re.IGNORECASE)


class TimeReader:
    """Reads one column of times as Unix time. A time that names no zone is in UTC."""

    def __init__(
        self,
        date_order: str | None,
        read_column: Callable[[], Iterable[str]],
        tolerance: float = CLOCK_TOLERANCE,
    ) -> None:
        self.tolerance = tolerance  # seconds by which a date may lie ahead
        self.declared_order = date_order
        self.read_column = read_column
        self._started = read_clock()
        self._read_once = lru_cache(maxsize=20_000)(self._read)  # an order's lines share a time

    def read(self, text: str) -> float | None:
        is_plain = len(text) in (9, 10) and text.isascii() and text.isdigit()  # the commonest
        if is_plain and (number := float(text)) >= YEAR_1980:
            return number if number <= self._started else check_time(number)
        return self._read_once(text)

    def _read(self, text: str) -> float | None:
        if is_missing(text):
            return None
        text = text.strip()
        if is_number(text) and not _COMPACT_DATE.fullmatch(text):
            number = float(text.replace(",", "."))
            if 0 < read_epoch(number) < YEAR_1980 and self.has_recent_seconds:
                raise InputError(f"the time {text!r} has fewer digits than the others: is it cut?")
            if _is_year_or_day_count(number) and not self.has_plain_seconds:
                raise InputError(
                    f"the time {text!r} looks like a year or a spreadsheet's count of days; "
                    "format the column as dates, such as 2024-01-31"
                )
            return read_epoch(number)
        return check_time(_read_date(text, self._is_day_first(text)), self.tolerance)

    def _is_day_first(self, text: str) -> bool:
        match = _YEAR_LAST.search(text)
        if not match or int(match[1]) == int(match[3]):
            return False
        order = self.declared_order or ("dmy" if match[2] == "." else self.evident_order)
        if order is None:
            raise InputError(
                f"the date {text!r} could be day or month first; say which with --date-order"
            )
        if int(match[3 if order == "dmy" else 1]) > 12:
            raise InputError(f"the date {text!r} is not in the order {order}; see --date-order")
        return order == "dmy"

    @cached_property
    def evident_order(self) -> str | None:
        """The one order that fits every date in the column, if a day past the 12th shows it."""
        orders = set()
        for text in self.read_column():
            if match := _YEAR_LAST.search(text):
                orders |= {"dmy"} if int(match[1]) > 12 else set()
                orders |= {"mdy"} if int(match[3]) > 12 else set()
        return orders.pop() if len(orders) == 1 else None

    @cached_property
    def has_plain_seconds(self) -> bool:
        """Whether the column has a number that can only be a count of seconds."""
        return any(number and not _is_year_or_day_count(number) for number in self._read_numbers())

    @cached_property
    def has_recent_seconds(self) -> bool:
        return any(number >= YEAR_1990 for number in self._read_numbers())

    def _read_numbers(self) -> Iterable[float]:
        return (float(text.replace(",", ".")) for text in self.read_column() if is_number(text))


def _is_year_or_day_count(number: float) -> bool:
    return 1900 <= number < 2100 or 25_569 <= number < 73_051  # the days of 1970 to 2099


def _read_date(text: str, day_first: bool) -> float:
    try:
        # Given only digits, fromisoformat would take the hour's first for a separator.
        moment = datetime.fromisoformat(re.sub(r"^(\d{8})(?=\d)", r"\1T", text))
    except ValueError:
        moment = _read_free_date(text, day_first)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _read_free_date(text: str, day_first: bool) -> datetime:
    # People mean an hour ahead by GMT+1; dateutil follows POSIX, where it is an hour behind.
    plain = _NAMED_OFFSET.sub(r"\1", text[:100])
    try:
        with warnings.catch_warnings(action="error"):  # dateutil only warns of an unknown zone
            # It fills gaps from the default, so two defaults agree only on a complete date.
            first, second = (
                parser.parse(plain, default=datetime(2000 + n, n, n), dayfirst=day_first)
                for n in (1, 3)
            )
        if first == second:
            first.utcoffset()  # raises if the offset is impossible
            return first
    except ValueError, OverflowError, Warning:
        pass
    raise InputError(f"the time {text[:50]!r} is not a date, nor seconds or milliseconds")
