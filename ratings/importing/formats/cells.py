"""Turn the text of a cell into a number, a time or a truth value."""

import json
import math
import re
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import Any

from dateutil import parser

from ratings.errors import InputError
from ratings.text import check_id
from ratings.writing.opinions import CLOCK_TOLERANCE, check_time, read_epoch

DATE_ORDERS = ("dmy", "mdy")

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_COMPACT_DATE = re.compile(r"(19|20)\d{6}(\d{4}|\d{6})?")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d\d|\d{4})(?![\d:])")
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC) ?([-+][\d:]+)(?: \(.*\))?", re.IGNORECASE)
_CURRENCY = re.compile(r"\s*[$€£¥₹]\s*|^[A-Z]{3}\s+|\s+[A-Z]{3}$")
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([,.'\s])\d{3}((\1\d{3})+|(\1\d{3})*(?!\1)[.,]\d+)")
# Not "007" or "12E3", which are codes, nor one with more digits than a float holds.
_PLAIN_AMOUNT = re.compile(
    rf"(?:-?[$€£¥₹] ?)?(?:{_THOUSANDS.pattern}|-?(?!0\d)\d{{1,15}}([,.]\d+)?|\.\d+)"
    r"( ?[$€£¥₹]| (USD|EUR|GBP|CAD|AUD|CHF|JPY|INR|SEK|NOK|DKK|PLN))?",
    re.ASCII,
)
_MISSING = {"", "na", "n/a", "#n/a", "null", "none", r"\n"}
_TRUTHS = dict.fromkeys(["true", "yes", "y", "t", "1", "x"], True)
_TRUTHS |= dict.fromkeys(["false", "no", "n", "f", "0", ""], False)


class _Absent(str):
    """The type of ABSENT, an empty string that marks a cell missing from a short row."""


ABSENT = _Absent()


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text.strip()))


def is_missing(text: str) -> bool:
    return text.strip().lower() in _MISSING


def read_number(text: str, what: str) -> float | None:
    if is_missing(text):
        return None
    plain = text.strip().replace("−", "-")
    if _NUMBER.fullmatch(plain) and math.isfinite(number := float(plain.replace(",", "."))):
        return number
    raise InputError(f"the {what} {text[:50]!r} is not a number")


def read_amount(text: str, what: str) -> float | None:
    """Read a number that may have a currency beside it, and its thousands marked."""
    plain = _CURRENCY.sub("", text.strip()) or text
    if _THOUSANDS_OR_DECIMALS.fullmatch(plain):
        raise InputError(f"the comma in the {what} {text!r} could mark thousands or decimals")
    if marked := _THOUSANDS.fullmatch(plain):
        plain = plain.replace(marked[1], "")
    return read_number(plain, what)


def read_optional_id(text: str, what: str) -> str:
    return "" if is_missing(text) else check_id(text, what)


def read_year(text: str) -> int | None:
    year = read_number(text, "year")
    if year is not None and not year.is_integer():
        raise InputError(f"the year {text!r} is not a whole number")
    return None if year is None else int(year)


def read_truth(text: str) -> bool:
    try:
        return _TRUTHS[text.strip().lower()]
    except KeyError:
        raise InputError(f"{text[:50]!r} is neither true nor false") from None


def read_list(text: str) -> list[str]:
    return [part.strip() for part in text.split("|") if part.strip()]


def read_object(text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text.strip() or "{}"), dict):
            return value
    raise InputError(
        f"the attributes {text[:50]!r} are not a JSON object; "
        "to ignore that column, pass --column attributes="
    )


def read_label(text: str) -> str:
    """Return "" for a spreadsheet's or a database's blank. "NA" and "None" may be names."""
    text = text.strip()
    return "" if text.lower() in _MISSING - {"na", "none"} else text


def read_attribute(text: str, name: str) -> float | bool | str | list[str] | None:
    """Read a cell as the kind of value that it looks like. A blank one gives None."""
    text = read_label(text)
    if text.lower() in ("true", "false"):
        return read_truth(text)
    if _PLAIN_AMOUNT.fullmatch(" ".join(text.split())):
        number = read_amount(text, name)
        return int(number) if number is not None and number.is_integer() else number
    return read_list(text) if "|" in text else text or None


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

    def __call__(self, text: str) -> float | None:
        if len(text) in (9, 10) and text.isascii() and text.isdigit():  # by far the commonest
            return check_time(float(text))
        if is_missing(text):
            return None
        text = text.strip()
        if _NUMBER.fullmatch(text) and not _COMPACT_DATE.fullmatch(text):
            number = float(text.replace(",", "."))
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
        numbers = (float(text.replace(",", ".")) for text in self.read_column() if is_number(text))
        return any(number and not _is_year_or_day_count(number) for number in numbers)


def _is_year_or_day_count(number: float) -> bool:
    return 1900 <= number < 2100 or 25_569 <= number < 73_051  # the days of 1970 to 2099


@lru_cache(maxsize=20_000)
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
    except (ValueError, OverflowError, Warning):
        pass
    raise InputError(f"the time {text[:50]!r} is not a date, nor seconds or milliseconds")
