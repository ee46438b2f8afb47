"""Read the rows of a file as ratings, purchases or other events."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import chain

from ratings.errors import InputError
from ratings.importing.cells import read_number
from ratings.importing.formats.sheets import ABSENT, Cells
from ratings.importing.planning import doubts
from ratings.importing.planning.plans import CellReader, Plan
from ratings.importing.report import Report
from ratings.importing.rows.events import (
    has_events,
    is_shop,
    make_event_parser,
    settle_event_columns,
)
from ratings.importing.times import TimeReader
from ratings.models import Item, Scale
from ratings.text import check_id
from ratings.writing.incoming import Row
from ratings.writing.merging import RatingRow

_GUESTS = {"", "NULL", r"\N", "nan", "NaN"}  # but "NA" may be someone's id
_NOT_IDS = {"#N/A", "#REF!", "NULL", r"\N", "nan", "NaN"}


class RatingFile:
    """A file of ratings or events whose plan leaves no doubt, but perhaps about its scale."""

    def __init__(self, plan: Plan, scale: Scale | None) -> None:
        self.plan = plan
        # Guests' orders need no users, unless an unknown column may hold them after all.
        are_guests = plan.find("order") and (
            plan.is_settled("user") or not doubts.sample_unused(plan)
        )
        doubts.require_columns(plan, *(["item"] if are_guests else ["user", "item"]))
        settle_event_columns(plan)
        doubts.ask_if_ratings_are_unread(plan, is_shop(plan) or bool(plan.find("type")))
        notation = self._first_scale or plan.layout.scale
        self.declared = scale or (Scale.parse(notation) if notation else None)
        plan.scale = self.declared.notation if self.declared and not self._first_scale else ""
        self._titles: dict[str, Counter[str]] = defaultdict(Counter)

    @property
    def titles(self) -> dict[str, str]:
        """After reading, the title that most rows give each item."""
        return {item: counts.most_common(1)[0][0] for item, counts in self._titles.items()}

    def read(self, given: Scale, site: Scale, report: Report) -> Iterator[Row]:
        """Yield the events, and the ratings converted from the given scale to the site's."""
        plan, values = self.plan, _ValueReader(self.plan, given, site)
        is_assumed = self.declared is None and plan.find("rating")

        def ask_about_scale(row_count: int) -> None:
            if is_assumed:
                doubts.ask_if_scale_is_another(
                    plan, values.outside, values.inside, row_count, given
                )

        if is_assumed:
            doubts.ask_if_values_are_ratings(plan, values.sample(), given)
        parse = self._make_parser(values)
        if not has_events(plan):
            yield from report.read(plan, parse, on_end=ask_about_scale)
            return
        notes: Counter[str] = Counter()
        rows = report.read(plan, make_event_parser(plan, parse, notes), on_end=ask_about_scale)
        yield from chain.from_iterable(rows)
        report.notes += [f"{note}: {count:,}." for note, count in notes.items()]

    def _make_parser(self, values: _ValueReader) -> Callable[[Cells], RatingRow]:
        plan = self.plan
        user, item, rating, time, scale = map(
            plan.make_reader, ["user", "item", "rating", "timestamp", "scale"]
        )
        item = self._note_titles(item) if plan.find("title") else item
        check_user = _check_customer if plan.find("order") else check_id
        read_value = lru_cache(maxsize=1000)(values.read)
        times = TimeReader(plan.source.date_order, lambda: (time(row) for _, row in plan.table))
        has_ratings, has_times = bool(plan.find("rating")), bool(plan.find("timestamp"))
        is_delimited, first_scale = bool(plan.table.sheet.separator), self._first_scale
        not_ids = set() if plan.layout.exact else _NOT_IDS

        def parse(cells: Cells) -> RatingRow:
            if first_scale and (text := scale(cells).strip()) and text != first_scale:
                raise InputError(
                    f"the scale {text[:50]!r} is not the file's first; import it apart"
                )
            value = rating(cells) if has_ratings else ""
            if value is ABSENT and is_delimited:
                raise InputError("the row ends before its rating; for a purchase, leave that blank")
            if (item_id := item(cells)) in not_ids:
                raise InputError(f"the item id {item_id!r} stands for a missing value")
            return (
                check_user(user(cells), "user"),
                check_id(item_id, "item"),
                read_value(value),
                times.read(time(cells)) if has_times else None,
            )

        return parse

    def _note_titles(self, read_id: CellReader) -> CellReader:
        """Also count each item's titles. A row with only a title means the item of that title."""
        read_title = self.plan.make_reader("title")

        def read_item(cells: Cells) -> str:
            title = read_title(cells).strip()
            item = read_id(cells) or (title and self._ids_by_title.get(title, title))
            if title:
                self._titles[item][title] += 1
            return item

        return read_item

    @cached_property
    def _ids_by_title(self) -> dict[str, str]:
        """Where several items have a title, it stays the id itself."""
        ids: dict[str, str] = {}
        for title, id_ in Item.objects.exclude(title="").values_list("title", "external_id"):
            ids[title] = title if title in ids else id_
        return ids

    @cached_property
    def _first_scale(self) -> str:
        """The scale that the file declares for itself, as `export_ratings` does."""
        samples = self.plan.table.sample(use.position for use in self.plan.find("scale"))
        return next(chain(*samples), "")


class _ValueReader:
    """Reads ratings, and keeps those that it has met inside and outside the scale."""

    def __init__(self, plan: Plan, given: Scale, site: Scale) -> None:
        self._plan, self._given, self._site = plan, given, site
        self.inside: set[float] = set()
        self.outside: Counter[float] = Counter()

    def read(self, text: str) -> float | None:
        value = self._read_number(text)
        if value is None:
            return None
        try:
            self._given.validate(value)
        except InputError as error:
            self.outside[value] += 1
            raise InputError(f"{error}; if the file has another, give it with --scale") from None
        if len(self.inside) < 1000:
            self.inside.add(value)
        return self._site.convert(value, self._given)

    def sample(self) -> list[float]:
        values = []
        for text in self._plan.table.sample([self._plan.find("rating")[0].position])[0]:
            with suppress(InputError):
                values.append(self._read_number(text))
        return [value for value in values if value is not None]

    def _read_number(self, text: str) -> float | None:
        if self._given.maximum >= 1000 and re.fullmatch(r"[1-9]\d{0,2},\d{3}", text.strip()):
            raise InputError(f"the comma in the rating {text!r} could mark thousands or decimals")
        value = read_number(text, "rating")
        return None if value == self._plan.source.unrated else value


def _check_customer(text: str, what: str) -> str:
    return "" if text.strip() in _GUESTS else check_id(text, what)
