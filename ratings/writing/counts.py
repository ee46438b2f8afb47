"""What became of the rows that were given to be stored."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

MAX_KEPT_CONFLICTS = 10_000


class Conflict(NamedTuple):
    """A row that was not applied, because another rating of the same user and item prevails."""

    position: int  # among the given rows, from 0
    user: str
    item: str
    value: float
    timestamp: float | None
    kept_value: float
    kept_timestamp: float | None

    @property
    def reason(self) -> str:
        if self.timestamp == self.kept_timestamp:
            return "a later row has the same user, item and time"
        if self.timestamp is None:
            return "a row with no time never replaces a dated rating; give it a later time"
        return "there is a newer rating"

    def __str__(self) -> str:
        return f"Kept {self.kept_value:g} instead of {self.value:g}"


@dataclass
class Counts:
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    not_applied: Counter[str] = field(default_factory=Counter)  # by reason
    conflicts: list[Conflict] = field(default_factory=list)  # the first of those rows
    changed_fields: Counter[str] = field(default_factory=Counter, compare=False)  # of items
    kept_edits: int = 0  # items whose categories differ from those given, through staff's work

    def __str__(self) -> str:
        text = f"{self.created:,} created, {self.updated:,} updated, {self.unchanged:,} unchanged"
        return f"{text}, {self.not_applied.total():,} not applied" if self.not_applied else text

    def __add__(self, other: Self) -> Counts:
        return Counts(
            self.created + other.created,
            self.updated + other.updated,
            self.unchanged + other.unchanged,
            self.not_applied + other.not_applied,
            (self.conflicts + other.conflicts)[:MAX_KEPT_CONFLICTS],
            self.changed_fields + other.changed_fields,
            self.kept_edits + other.kept_edits,
        )

    @property
    def total(self) -> int:
        return self.created + self.updated + self.unchanged + self.not_applied.total()

    def note_conflicts(self, conflicts: Sequence[Conflict]) -> None:
        """Count these rows as not applied, instead of unchanged."""
        self.unchanged -= len(conflicts)
        self.not_applied.update(conflict.reason for conflict in conflicts)
        self.conflicts += conflicts
