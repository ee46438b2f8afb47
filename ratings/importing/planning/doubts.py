"""Questions about a plan. While one is open nothing is stored, and the message says what to do.

Above all, doubt never becomes a like or a dislike.
"""

import re
from collections import Counter
from collections.abc import Collection

from django.utils.text import camel_case_to_spaces

from ratings.errors import InputError
from ratings.importing.cells import is_missing, is_number
from ratings.importing.planning.layouts import Kind, list_known, simplify
from ratings.importing.planning.plans import Plan
from ratings.importing.planning.tables import PROBLEM_HEADER
from ratings.models import Scale

_COMMANDS = {
    Kind.RATINGS: "ratings or orders: import it with import_ratings",
    Kind.ITEMS: "items: import it with import_items",
    Kind.HISTORY: "one person's history: they can upload it under My ratings",
}
_RATING_HEADER = re.compile(
    r"(?<![a-z])(rating|star|score|grade|voted?|feedback|liked?|bewertung|opinion|satisfaction"
    r"|sentiment|recommend(ed)?|label)s?(?![a-z])"
)
_ID_HEADER = re.compile(r"(?<![a-z])(id|no|nr|number|code|index|unnamed)(?![a-z])|^#$")
_MARK = re.compile(r"[★☆⭐*]+½?|[\d.,]+ ?(/ ?\d+|%|stars?|(out )?of \d+.*)")
_NO = re.compile(r"no?|false|[def][-+]?")
_NOT_A_LIKE = re.compile(
    r"(thumbs.?)?down|dislike.?|(very )?(bad|poor|dissatisfied)|hated?|negative|terrible|awful|👎"
    r"|skip(ped)?|not.interested|dropped|((want|plan).)?to.(read|watch)"
)
_NESTED = re.compile(r"""\[(["'{]|\d+,)|\{["']""")
_ROUNDED_ID = re.compile(r"\d[.,]\d+[eE]\+\d+")


class DoubtError(InputError):
    def __init__(self, message: str, position: int | None = None) -> None:
        super().__init__(message)
        self.position = position  # of the column that the question is about


def require_columns(plan: Plan, *meanings: str) -> None:
    """Raise unless the file is of the plan's kind, and has these columns, each beyond doubt."""
    table, name = plan.table, plan.source.name
    if not (plan.layout.name or plan.chosen):
        for kind in Kind:
            for layout in list_known(kind):
                if layout.fits_header(table.header):
                    raise DoubtError(f"{name} is {layout.title}, and holds {_COMMANDS[kind]}.")
    if missing := [meaning for meaning in meanings if not plan.find(meaning)]:
        raise DoubtError(_explain_missing(plan, missing))
    names = ["" if n in plan.chosen else simplify(text) for n, text in enumerate(table.header)]
    for use in plan.uses:
        is_by_name = table.has_header and use.column.header and use.position not in plan.chosen
        if is_by_name and names.count(names[use.position]) > 1:
            raise DoubtError(
                f"The header has two columns named {names[use.position]!r}. Say which to read "
                f"by its number, as in --column {use.column.label}={use.position + 1}.",
                use.position,
            )
        if use.column.means in ("user", "item") and not plan.layout.exact:
            _refuse_damaged_ids(plan, use.position)


def ask_if_ratings_are_unread(plan: Plan, is_shop: bool) -> None:
    """A row with no rating is a like. So ask about any other column that may deny it."""
    if plan.is_settled("rating"):
        return
    samples, has_ratings = sample_unused(plan), bool(plan.find("rating"))
    if has_ratings and samples:
        read = plan.make_reader("rating")
        rows = [cells for cells in plan.table.read_first() if is_missing(read(cells))]
        samples = {n: [row[n].strip() for row in rows if not is_missing(row[n])] for n in samples}
    doubted = [
        position
        for position, values in samples.items()
        if _may_be_opinions(plan.table.name_column(position), values, is_shop or has_ratings)
    ]
    if not doubted:
        return
    first, names = doubted[0], [repr(plan.table.name_column(n)) for n in doubted]
    others = f" The same may be asked of {', '.join(names[1:20])}." if names[1:] else ""
    ending = "If every row is a purchase or a like, say --column rating= instead."
    if has_ratings:
        present = _name_in_option(plan, plan.find("rating")[0].position)
        ending = f"If rows with no rating are all likes, say --column rating={present} instead."
    raise DoubtError(
        f"Does the column {names[0]} hold ratings? It has {_quote(samples[first])}. If so, say "
        f"--column rating={_name_in_option(plan, first)}.{others} {ending}",
        first,
    )


def sample_unused(plan: Plan) -> dict[int, list[str]]:
    """Return values of the columns whose meaning neither the user nor a known export has given.

    A status counts among them, since only a few of its values have a meaning.
    """
    if plan.layout.name and not plan.layout.usual:
        return {}
    statuses = [u.position for u in plan.find("cancelled") if "status" in u.column.header]
    is_index = plan.table.header[:1] in ([""], [PROBLEM_HEADER])
    positions = [
        n for n in [*plan.unused, *statuses] if n not in plan.chosen and not (n == 0 and is_index)
    ]
    return dict(zip(positions, plan.table.sample(positions), strict=True))


def ask_if_values_are_ratings(plan: Plan, values: list[float], scale: Scale) -> None:
    """Ones, counts and zeros for "not rated" would all be stored as the worst rating."""
    if not values or plan.is_settled("rating") or scale.span <= 2:
        return
    lowest, count = Counter(values).most_common(1)[0]
    are_all = count == len(values) and (count > 1 or not plan.table.has_header)
    are_most = len(values) >= 10 and 2 * count > len(values)
    if lowest in (0, 1) and lowest < scale.minimum + scale.span / 2 and (are_all or are_most):
        share = "only" if are_all else "mostly"
        message = _ask_for_scale(plan, f"holds {share} {lowest:g}, unlike ratings", values, scale)
        raise DoubtError(message, plan.find("rating")[0].position)


def ask_if_scale_is_another(
    plan: Plan, outside: Counter[float], inside: Collection[float], row_count: int, scale: Scale
) -> None:
    """A stray value outside the site's scale is a bad row. More show a file on another scale."""
    if outside.total() > max(1, row_count / 1000) or outside.keys() & {0, 0.5}:
        finding = f"has {outside.total():,} values outside the site's scale, {scale}"
        raise DoubtError(_ask_for_scale(plan, finding, [*outside, *inside], scale))


def ask_if_items_are_ratings(plan: Plan) -> None:
    """With no header, the columns user, item and rating would pass for item, title and category."""
    has_only_ids = [use.column.means for use in plan.uses] == ["item"] and not plan.chosen
    if has_only_ids and min(plan.locate("user|user id"), plan.locate("rating")) >= 0:
        raise DoubtError(f"{plan.source.name} holds {_COMMANDS[Kind.RATINGS]}.")
    if plan.table.has_header or plan.chosen or not 2 <= plan.table.width <= 4:
        return
    rows = {(cells[0], cells[1].strip()) for cells in plan.table.read_first() if cells[1].strip()}
    columns = plan.table.sample(range(1, plan.table.width))
    second, *others = (2 * sum(map(is_number, values)) > len(values) for values in columns)
    if second or (others and all(others)) or len({id_ for id_, _ in rows}) < 0.9 * len(rows):
        raise DoubtError(
            f"{plan.source.name} has no header, and looks like ratings or purchases, which "
            "import_ratings reads. If its second column does hold titles, say --column title=2.",
            1,
        )


def _ask_for_scale(plan: Plan, finding: str, values: list[float], scale: Scale) -> str:
    position = plan.find("rating")[0].position
    option = _name_in_option(plan, position)
    low, high = min(*values, scale.minimum), _round_up(max(*values, scale.maximum))
    readings = [f"If they are ratings from {low:g} to {high:g}, say --scale {low:g}:{high:g}."]
    for mark in {min(values), max(values)} & {-1, 0, 99}:
        rest = [value for value in values if value != mark]
        ends = f"{min([*rest, 1]):g}:{_round_up(max([*rest, scale.maximum])):g}"
        readings += [
            f"If {mark:g} means “had it, not rated”, say --scale {ends} --unrated {mark:g}."
        ]
    if low >= 0 and all(value.is_integer() for value in values):
        meaning = "timestamp" if min(values) > 1e8 else "quantity"
        what = "times" if meaning == "timestamp" else "counts or marks of purchases"
        readings += [f"If they are {what}, say --column {meaning}={option}."]
    if (low, high) != (scale.minimum, scale.maximum):
        ends = f"{scale.minimum:g}:{scale.maximum:g}"
        readings += [f"If those outside {scale} are mistakes, say --scale {ends} --skip-invalid."]
    column = plan.table.name_column(position)
    column = f"the column {column!r}" if plan.table.has_header else column
    lines = [f"Nothing was stored: {column} in {plan.source.name} {finding}.", *readings]
    return "\n".join(lines)


def _round_up(highest: float) -> float:
    return 10 if 5 < highest < 10 else highest


def _explain_missing(plan: Plan, missing: list[str]) -> str:
    table = plan.table
    start = ", ".join(table.header or table.read_first(1)[0])[:200]
    if table.has_header:
        options = " ".join(f"--column {meaning}=HEADER" for meaning in missing)
        message = (
            f"{plan.source.name} has no column that is known as the {' or the '.join(missing)}. "
            f"It starts {start!r}. Name it with {options}."
        )
    else:
        options = " ".join(f"--column {meaning}=NUMBER" for meaning in missing)
        message = (
            f"{plan.source.name} has {table.width} columns and no header. It starts {start!r}. "
            f"Add a header, or give each column's number, from 1: {options}, and so on."
        )
    if plan.layout.kind == Kind.RATINGS and table.width > 5:
        message += (
            " A matrix with a column for each item must first be given a row for each rating."
        )
    return message


def _refuse_damaged_ids(plan: Plan, position: int) -> None:
    (values,) = plan.table.sample([position])
    if nested := list(filter(_NESTED.match, values)):
        raise DoubtError(
            f"The column {plan.table.name_column(position)!r} holds lists or objects, such as "
            f"{_quote(nested)}. Give each id a row of its own."
        )
    if rounded := list(filter(_ROUNDED_ID.fullmatch, values)):
        raise DoubtError(
            f"A spreadsheet has rounded the ids in {plan.table.name_column(position)!r}, as in "
            f"{_quote(rounded)}. Export the file again, and keep that column as text."
        )


def _may_be_opinions(name: str, values: list[str], is_wide: bool) -> bool:
    """Orders and reviews have many other numbers and flags, so those count only if like stars."""
    header = camel_case_to_spaces(name).replace("_", " ")
    if values and _RATING_HEADER.search(header):
        return True
    if _ID_HEADER.search(header):
        return False
    numbers = [float(value.replace(",", ".")) for value in values if is_number(value)]
    if 2 * len(numbers) > len(values):
        if is_wide:
            return len(set(numbers)) > 1 and all(-1 <= n <= 10 and n % 0.5 == 0 for n in numbers)
        return sorted(map(abs, numbers))[len(numbers) // 2] <= 100
    words = {value.lower() for value in values}
    patterns = [_NOT_A_LIKE] if is_wide else [_NOT_A_LIKE, _NO]
    has_dislikes = len(words) <= 15 and any(p.fullmatch(word) for p in patterns for word in words)
    return has_dislikes or any(map(_MARK.fullmatch, words))


def _name_in_option(plan: Plan, position: int) -> str:
    """Return the column's header if a shell would take it as it is, and otherwise its number."""
    name = plan.table.name_column(position)
    return name if re.fullmatch(r"[\w:.-]+", name) else str(position + 1)


def _quote(values: list[str]) -> str:
    return ", ".join(repr(value[:30]) for value in list(dict.fromkeys(values))[:4])
