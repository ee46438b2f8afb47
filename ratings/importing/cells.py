"""Turn the text of a cell into a number, a list or a truth value."""

import ast
import json
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ratings.errors import InputError
from ratings.text import check_id

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_CURRENCY = re.compile(r"\s*[$€£¥₹]\s*|^[A-Z]{3}\s+|\s+[A-Z]{3}$")
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([,.'\s])\d{3}((\1\d{3})+|(\1\d{3})*(?!\1)[.,]\d+)")
# Not "007" or "12E3", which are codes, nor one with more digits than a float holds.
_PLAIN_AMOUNT = re.compile(
    rf"(?:-?[$€£¥₹] ?)?(?:{_THOUSANDS.pattern}|-?(?!0\d)\d{{1,15}}([,.]\d+)?|\.\d+)"
    r"( ?[$€£¥₹]| (USD|EUR|GBP|CAD|AUD|CHF|JPY|INR|SEK|NOK|DKK|PLN))?",
    re.ASCII,
)
_QUOTED = "'[^']*'|\"[^\"]*\""
_NUMPY_LIST = re.compile(rf"\[(?:{_QUOTED})(?:\s+(?:{_QUOTED}))+\]")
_MISSING = {"", "na", "n/a", "#n/a", "null", "none", r"\n", "nan", "nat", "<na>"}
_TRUTHS = dict.fromkeys(["true", "yes", "y", "t", "1", "x"], True)
_TRUTHS |= dict.fromkeys(["false", "no", "n", "f", "0", ""], False)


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
    """Read a year, or take it from a date such as 1999-03-31."""
    year = read_number(re.sub(r"(?<=^\d{4})-\d\d-\d\d.*", "", text.strip()), "year")
    if year is not None and not year.is_integer():
        raise InputError(f"the year {text!r} is not a whole number")
    return None if year is None else int(year)


def read_truth(text: str) -> bool:
    try:
        return _TRUTHS[text.strip().lower()]
    except KeyError:
        raise InputError(f"{text[:50]!r} is neither true nor false") from None


def read_list(text: str, separator: str = "|") -> list[str]:
    """Split at the separator, unless a backslash escapes it, and always at a bar."""
    if separator == "|":
        parts = text.split("|")
    else:
        parts = re.split(rf"\||(?<!\\){re.escape(separator)}", text)
        parts = [part.replace(f"\\{separator}", separator) for part in parts]
    return [part.strip() for part in parts if part.strip()]


def parse_list(text: str) -> list[str] | None:
    """Return the names in a list that is written as JSON, Python or NumPy would, or else None."""
    text = text.strip()
    if _NUMPY_LIST.fullmatch(text):
        return [quoted[1:-1] for quoted in re.findall(_QUOTED, text)]
    if text[:1] + text[-1:] not in ("[]", "''"):
        return None
    for parse in (json.loads, ast.literal_eval):
        errors = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
        with suppress(*errors), warnings.catch_warnings(action="ignore"):
            return [name.encode(errors="replace").decode() for name in _flatten(parse(text))]
    return None


def _flatten(value: object) -> Iterator[str]:
    if isinstance(value, list | tuple):
        for part in value:
            yield from _flatten(part)
    elif isinstance(value, dict):
        yield from _flatten(value.get("name"))
    elif value is not None and str(value).strip():
        yield str(value).strip()


def read_object(text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text.strip() or "{}"), dict):
            return value
    raise InputError(
        f"the attributes {text[:50]!r} are not a JSON object; "
        "to ignore that column, pass --column attributes="
    )


def read_label(text: str) -> str:
    """Return "" for a spreadsheet's or a database's blank. "NA" and "Nan" may be names."""
    text = text.strip()
    is_blank = text in ("nan", "NaN") or text.lower() in _MISSING - {"na", "none", "nan", "nat"}
    return "" if is_blank else text


def read_attribute(text: str, name: str) -> float | bool | str | list[str] | None:
    """Read a cell as the kind of value that it looks like. A blank one gives None."""
    text = read_label(text)
    if text.lower() in ("true", "false"):
        return read_truth(text)
    if _PLAIN_AMOUNT.fullmatch(" ".join(text.split())):
        number = read_amount(text, name)
        return int(number) if number is not None and number.is_integer() else number
    if text.startswith("[") and (names := parse_list(text)) is not None:
        return names
    return read_list(text) if "|" in text else text or None


def shorten(text: str, limit: int) -> str:
    """Cut text that is too long, after a whole name or word if there is one."""
    if len(text) <= limit:
        return text
    start = text[: limit + 1]
    ends = (start.rfind(mark, limit // 2) for mark in ";, ")
    return start[: next((end for end in ends if end > 0), limit)].rstrip()
