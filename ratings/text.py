"""Rules for the text that users bring: ids, names and titles."""

import re
import unicodedata

from ratings.errors import InputError

MAX_ID_LENGTH = 200


def check_id(text: str, what: str) -> str:
    if not text:
        raise InputError(f"the {what} id is empty")
    if len(text) > MAX_ID_LENGTH:
        raise InputError(f"the {what} id is longer than {MAX_ID_LENGTH} characters")
    if "\0" in text:
        raise InputError(f"the {what} id contains a NUL character")
    return text


def fold(text: str) -> str:
    """Reduce text to lower-case words without accents, so that "amelie" finds "Amélie"."""
    text = unicodedata.normalize("NFKD", text.casefold())
    if not text.isascii():
        text = "".join(letter for letter in text if not unicodedata.combining(letter))
    return " ".join(re.findall(r"\w+", re.sub("['’]", "", text)))
