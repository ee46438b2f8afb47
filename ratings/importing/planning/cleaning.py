"""The ways in which a layout can have a column's cells cleaned. Each takes text and gives text."""

import html
import re
from collections.abc import Callable
from contextlib import suppress

import nh3
from stdnum import isbn
from stdnum.exceptions import ValidationError

from ratings.importing.cells import parse_list
from ratings.importing.planning.layouts import Column

_ESCAPE = re.compile(r"^'(?=\s*[-+=@\d])")
_BLOCK = re.compile(r"(?=<(?:br|p|div|li|tr|h\d)\b)", re.IGNORECASE)


def make_cleaner(column: Column) -> Callable[[str], str] | None:
    """Return a function that does to a cell what the column asks for, if it asks for anything."""
    if not (column.clean or column.pattern or column.prefix or column.true_if):
        return None
    pattern, truth = re.compile(column.pattern), re.compile(column.true_if, re.IGNORECASE)
    clean = CLEANERS.get(column.clean, str)

    def clean_cell(text: str) -> str:
        if not (text := text.strip()):
            return column.if_blank
        if column.pattern:
            text = match[0] if (match := pattern.search(text)) else ""
        if text and column.true_if:
            return "true" if truth.fullmatch(text) else "false"
        text = clean(text)
        return text and column.prefix + text

    return clean_cell


def unescape(text: str) -> str:
    """Drop the apostrophe that keeps a spreadsheet from reading a cell as a formula or number."""
    return _ESCAPE.sub("", text)


def drop_decimals(text: str) -> str:
    return re.sub(r"(?<=\d)\.0+$", "", text) if text[:1].isdigit() else text


def strip_html(text: str) -> str:
    """Return the text that a browser would show. A list gives a paragraph for each part."""
    text = "\n".join(parts) if (parts := parse_list(text)) is not None else text
    if "<" in text:
        text = nh3.clean(_BLOCK.sub("\n", text), tags=set())
    return "\n".join(filter(None, map(str.strip, html.unescape(text).splitlines())))


def decode_entities(text: str) -> str:
    return html.unescape(text.replace("&quot;", "'"))  # a bare " would end a string in a list


def clean_woocommerce(text: str) -> str:
    """WooCommerce writes a line break as a backslash and an n."""
    return strip_html(re.sub(r"(?<!\\)\\n", "\n", unescape(text)).replace("\\\\n", "\\n"))


def read_isbn(text: str) -> str:
    """Return the alias for a valid ISBN, or "". A spreadsheet may have lost its leading zeros."""
    digits = re.sub(r"""^[="']+|"$|\.0$|[\s-]""", "", text)
    with suppress(ValidationError):
        if len(digits) >= 7:
            return f"isbn:{isbn.validate(digits.zfill(10))}"
    return ""


CLEANERS: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "unescape": unescape,
    "whole": drop_decimals,
    "html": strip_html,
    "entities": decode_entities,
    "woocommerce": clean_woocommerce,
    "isbn": read_isbn,
}
