"""Read just the user and the item of each row."""

from collections.abc import Iterator

from ratings.importing.formats.sources import Source
from ratings.importing.planning.doubts import require_columns
from ratings.importing.planning.layouts import Kind
from ratings.importing.planning.plans import make_plan
from ratings.importing.report import Report
from ratings.text import check_id


def read_pairs(source: Source, may_be_empty: bool = False) -> Iterator[tuple[str, str]]:
    plan = make_plan(source, Kind.RATINGS)
    require_columns(plan, "user", "item")
    if may_be_empty and not plan.table.read_first(1):
        return iter([])
    user, item = plan.make_reader("user"), plan.make_reader("item")
    return Report().read(
        plan, lambda row: (check_id(user(row), "user"), check_id(item(row), "item"))
    )
