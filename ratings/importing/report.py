from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ratings.errors import InputError
from ratings.importing.formats.sheets import Cells
from ratings.importing.planning.endings import check_ending
from ratings.importing.planning.plans import Plan
from ratings.importing.planning.summaries import describe_plan
from ratings.importing.planning.tables import PROBLEM_HEADER
from ratings.writing.counts import Conflict, Counts
from ratings.writing.staging import Newcomers

MAX_KEPT_REJECTIONS = 10_000
MAX_KEPT_CHARACTERS = 50 << 20
MAX_SHOWN_REJECTIONS = 20


class Rejection(NamedTuple):
    file: str
    line: int
    cause: str
    cells: Cells

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.cause}"


@dataclass
class Report:
    """What one import was asked to do, and what came of it."""

    skip_invalid: bool = False
    dry_run: bool = False
    may_set_scale: bool = True  # if the site has no rating yet
    may_change_items: bool = True  # or else a file of ratings names only the items that it adds
    on_turn: Callable[[], object] = lambda: None  # called in each transaction that stores rows
    name_row: Callable[[Conflict], str] = lambda row: f"User {row.user!r}, item {row.item!r}"
    plans: dict[str, Plan] = field(default_factory=dict)  # by the file's name
    newcomers: Newcomers | None = None
    counts: dict[str, Counts] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    rejected: int = 0
    line: int = 0  # of the row that was read last
    _kept_characters: int = 0

    def __str__(self) -> str:
        plans = [line for plan in self.plans.values() for line in describe_plan(plan)]
        ending = ["This was a dry run: nothing was stored."] if self.dry_run else []
        return "\n".join([*plans, *self._list_rejections(), self.summary, *ending])

    @property
    def summary(self) -> str:
        """What the import did."""
        lines = list(self.notes)
        for kind, counts in self.counts.items():
            lines.append(f"{kind.capitalize()}: {counts}.")
            if changes := [f"{name} of {n:,}" for name, n in counts.changed_fields.most_common()]:
                lines.append(f"Changed: the {', the '.join(changes)}.")
            if counts.kept_edits:
                lines.append(
                    f"Items whose categories follow staff's changes and not just the file: "
                    f"{counts.kept_edits:,}. To undo those changes, use --replace-categories."
                )
        if (new := self.newcomers) is not None:
            lines.append(f"New users: {len(new.users):,}. New items: {len(new.items):,}.")
        lines += self._list_conflicts()
        if self.rejected:
            lines.append(f"Skipped: {self.rejected:,}.")
        return "\n".join(lines)

    def add_plan(self, plan: Plan) -> Plan:
        self.plans[plan.source.name] = plan
        return plan

    def read[T](
        self,
        plan: Plan,
        parse: Callable[[Cells], T],
        on_rejection: Callable[[Cells], object] = lambda cells: None,
        on_end: Callable[[int], object] = lambda row_count: None,
    ) -> Iterator[T]:
        """Yield the rows that parse and record the rest; at the end, refuse a file that is bad."""
        name, table = plan.source.name, self.add_plan(plan).table
        accepted, cells = 0, None
        for line, cells in table:
            self.line = line
            try:
                table.check_width(cells)
                row = parse(cells)
            except InputError as error:
                on_rejection(cells)
                self._reject(plan, str(error), cells)
            else:
                accepted += 1
                yield row
        if cells is None:
            raise InputError(f"Nothing was stored: {name} has no rows.")
        check_ending(plan, self.line, cells)
        on_end(accepted + self.rejected)
        if self.rejected and not (self.skip_invalid and accepted):
            advice = " Correct them, or use --skip-invalid." if accepted else ""
            summary = f"Nothing was stored: {self.rejected:,} invalid in {name}.{advice}"
            raise InputError("\n".join([summary, *self._list_rejections()]))

    def tabulate_rejections(self) -> list[Cells]:
        """Return the rejected rows under their own header, after a column that says why."""
        rows = []
        for name, plan in self.plans.items():
            if own := [rejection for rejection in self.rejections if rejection.file == name]:
                labels = {use.position: use.column.label for use in plan.uses}
                header = plan.table.header or [labels.get(n, "") for n in range(plan.table.width)]
                scale = {"rating_scale": plan.scale} if plan.scale else {}
                rows.append([PROBLEM_HEADER, *scale, *(text.replace("\0", "") for text in header)])
                rows += [
                    [f"line {line}: {cause}", *scale.values(), *cells]
                    for _, line, cause, cells in own
                ]
        return rows

    def _reject(self, plan: Plan, cause: str, cells: Cells) -> None:
        self.rejected += 1
        if self.rejected <= MAX_KEPT_REJECTIONS and self._kept_characters < MAX_KEPT_CHARACTERS:
            kept = [cell.replace("\0", "") for cell in plan.fill_in(cells)]
            self._kept_characters += sum(map(len, kept)) + len(kept)
            self.rejections.append(Rejection(plan.source.name, self.line, cause, kept))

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
