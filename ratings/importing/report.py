from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from ratings.errors import InputError
from ratings.importing.formats.delimited import Table
from ratings.writing.counts import Conflict, Counts

T = TypeVar("T")

MAX_KEPT_REJECTIONS = 10_000
MAX_SHOWN_REJECTIONS = 20


class Rejection(NamedTuple):
    file: str
    line: int
    cause: str
    text: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.cause}"


@dataclass
class Report:
    """What one import was asked to do, and what came of it."""

    skip_invalid: bool = False
    dry_run: bool = False
    may_set_scale: bool = True  # if the site has no rating yet
    on_turn: Callable[[], object] = lambda: None  # called in each transaction that stores rows
    name_row: Callable[[Conflict], str] = lambda row: f"User {row.user!r}, item {row.item!r}"
    counts: dict[str, Counts] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    rejected: int = 0

    def __str__(self) -> str:
        return "\n".join([*self._list_rejections(), self.summary])

    @property
    def summary(self) -> str:
        lines = self.notes + [
            f"{kind.capitalize()}: {counts}." for kind, counts in self.counts.items()
        ]
        lines += self._list_conflicts()
        if self.rejected:
            lines.append(f"Skipped: {self.rejected:,}.")
        if self.dry_run:
            lines.append("This was a dry run: nothing was stored.")
        return "\n".join(lines)

    def read(self, table: Table, parse: Callable[[list[str]], T]) -> Iterator[T]:
        """Yield the rows that parse and record the rest; at the end, refuse a file that is bad."""
        name = table.source.path.name
        accepted = 0
        for line, cells in table:
            try:
                table.check_width(cells)
                row = parse(cells)
            except InputError as error:
                self.rejected += 1
                if self.rejected <= MAX_KEPT_REJECTIONS:
                    text = table.separator.join(cells)[:500].replace("\0", "")
                    self.rejections.append(Rejection(name, line, str(error), text))
            else:
                accepted += 1
                yield row
        if self.rejected and not (self.skip_invalid and accepted):
            advice = " Correct them, or use --skip-invalid." if accepted else ""
            summary = f"Nothing was stored: {self.rejected:,} invalid in {name}.{advice}"
            raise InputError("\n".join([summary, *self._list_rejections()]))
        if not accepted:
            raise InputError(f"Nothing was stored: {name} has no rows.")
        self._note_guesses(table)

    def _note_guesses(self, table: Table) -> None:
        """Say what was assumed about the file, since a wrong guess can still parse."""
        name, encoding = table.source.path.name, table.source.encoding or ""
        if not encoding.lower().startswith(("utf", "ascii")):
            self.notes.append(f"{name} was read as {encoding}: check any accented letters.")
        if table.positions and not table.header:
            self.notes.append(
                f"{name} has no header: from line {table.lines_above + 1} on, "
                f"it was read as {', '.join(table.positions)}."
            )
        if table.ignored:
            self.notes.append(f"Columns not used in {name}: {', '.join(table.ignored)}.")

    def _list_conflicts(self) -> Iterator[str]:
        counts = sum(self.counts.values(), Counts())
        for reason, count in counts.not_applied.most_common():
            yield f"Not applied: {count:,}, because {reason}."
            shown = [row for row in counts.conflicts if row.reason == reason][:MAX_SHOWN_REJECTIONS]
            yield from (f"  {self.name_row(row)}. {row}." for row in shown)
            if count > len(shown):
                yield f"  … and {count - len(shown):,} more."

    def _list_rejections(self) -> list[str]:
        lines = [str(rejection) for rejection in self.rejections[:MAX_SHOWN_REJECTIONS]]
        if self.rejected > len(lines):
            lines.append(f"… and {self.rejected - len(lines):,} more.")
        return lines
