"""Notice a file that was cut off in its last row."""

import re
from collections import Counter

from ratings.errors import InputError
from ratings.importing.formats.sheets import ABSENT, Cells
from ratings.importing.planning.plans import Plan

MIN_ROWS = 20  # before a short last cell in an ordinary column is surprising
_NEVER_BLANK = {"user", "item", "rating", "type", "title"}


def check_ending(plan: Plan, line: int, last: Cells) -> None:
    """Given the last row, raise if no line break ends it and it is shorter than all the others.

    Many whole files lack the last line break, so that alone is no fault.
    """
    if plan.table.sheet.separator and plan.source.ends_mid_line and _is_cut(plan, line, last):
        text = plan.table.sheet.separator.join(cell for cell in last if cell is not ABSENT)
        raise InputError(
            f"Nothing was stored: {plan.source.name} seems to be cut off in line {line}, which "
            f"ends {text[-50:]!r}. Fetch the file again. If that row is whole, add a line break."
        )


def _is_cut(plan: Plan, line: int, last: Cells) -> bool:
    position = plan.table.width - 1
    others = (cells[position] for number, cells in plan.table if number < line)
    if last[position] is ABSENT:
        return not any(cell is ABSENT for cell in others)
    meanings = {use.column.means for use in plan.uses if use.position == position}
    text, shape, longer, lengths = last[position], _to_shape(last[position]), 0, Counter[int]()
    for other in others:
        if (other_shape := _to_shape(other)) == shape and len(other) <= len(text):
            return False
        longer += other_shape != shape and other_shape.startswith(shape)
        lengths[len(other)] += 1
    if "timestamp" in meanings or (not shape and meanings & _NEVER_BLANK) or shape.endswith("0."):
        return longer > 0
    is_fixed = len(lengths) == 1 and lengths.total() >= MIN_ROWS and len(text) < min(lengths)
    return is_fixed or (longer >= MIN_ROWS and "a" not in shape)  # words have any length


def _to_shape(text: str) -> str:
    """Return "0000-00-00" for a date, and "a" for any word."""
    return re.sub(r"\d", "0", re.sub(r"[^\W\d]+", "a", text.strip()))
