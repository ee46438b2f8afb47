"""The rules that a caller may put on a list, as the API and the commands spell them."""

import re
from collections.abc import Sequence

from ratings.errors import InputError
from recommender.serving.snapshot import current_snapshot

MAX_CAPS = 10
_CAP = re.compile(r"(?P<name>[^\0]{1,100}):(?P<most>[1-9][0-9]{0,5})")


def parse_caps(texts: Sequence[str]) -> dict[str, int]:
    """Read rules such as "creator:3" for `Query.max_per`. Of two for one name, the lower holds."""
    if len(texts) > MAX_CAPS:
        raise InputError(f"A list may have up to {MAX_CAPS} of these.")
    caps: dict[str, int] = {}
    for text in texts:
        if not (match := _CAP.fullmatch(text)):
            raise InputError(f"Write {text[:50]!r} as a name and a count, such as creator:3.")
        name, most = match["name"], int(match["most"])
        current_snapshot().catalogue.look_up_facet(name)  # which refuses an unknown name
        caps[name] = min(most, caps.get(name, most))
    return caps
