"""The rules for an item's attributes: an object of numbers, text, booleans and lists of text."""

import json
import re
from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError

Attributes = dict[str, Any]

MAX_ATTRIBUTES = 200
MAX_NAME_LENGTH = 100
MAX_CHARACTERS = 100_000  # of all an item's attributes, as JSON
MAX_NUMBER = 1e18
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def validate_attributes(attributes: object) -> None:
    """A value may also be None, which removes the attribute."""
    if not isinstance(attributes, dict):
        raise ValidationError('Must be an object, such as {"price": 12.5}.')
    if len(attributes) > MAX_ATTRIBUTES:
        raise ValidationError(f"An item may have up to {MAX_ATTRIBUTES} attributes.")
    for name, value in attributes.items():
        if not (name.strip() and _is_text(name) and len(name) <= MAX_NAME_LENGTH):
            raise ValidationError(f"A name must be text of 1 to {MAX_NAME_LENGTH} characters.")
        if not _is_value(value):
            raise ValidationError(
                f"{name!r} must be a number below 10^18, text, true, false or a list of text."
            )
    if len(write_attributes(attributes)) > MAX_CHARACTERS:
        raise ValidationError(f"Together they may have up to {MAX_CHARACTERS:,} characters.")


def merge_attributes(stored: Attributes, changes: Mapping[str, Any]) -> Attributes:
    return {name: value for name, value in {**stored, **changes}.items() if value is not None}


def write_attributes(attributes: Attributes) -> str:
    """Return JSON that is the same for the same attributes, or "" for none."""
    return json.dumps(attributes, ensure_ascii=False, sort_keys=True) if attributes else ""


def _is_value(value: object) -> bool:
    if isinstance(value, list):
        return all(map(_is_text, value))
    if isinstance(value, int | float):
        return abs(value) < MAX_NUMBER  # which NaN fails too
    return value is None or _is_text(value)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and not _UNSTORABLE.search(value)
