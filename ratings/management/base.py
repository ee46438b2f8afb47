"""What every command of the site shares."""

import csv
import re
from argparse import ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from tqdm import tqdm

from ratings.errors import InputError
from ratings.exporting.tables import write_for_spreadsheets
from ratings.importing.formats.sources import Source
from ratings.importing.planning.plans import parse_column_names
from ratings.importing.report import Report
from ratings.importing.times import DATE_ORDERS
from ratings.models import Scale

NOT_MIGRATED = "The database is not set up for this version. Run `migrate` first."
STREAM_FOLDERS = (Path("/dev"), Path("/dev/fd"))  # /dev/stdout may lead to a log's open file


def parse_count(text: str) -> int:
    """The type of an option that takes a positive whole number."""
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"must be a whole number of at least 1, not {text!r}")
    return int(text)


class SiteCommand(BaseCommand):
    """Turns a mistake of the user's into a short message and a non-zero exit."""

    requires_system_checks = ["recsite"]  # the full set would load every view first

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except InputError as error:
            raise CommandError(error) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise CommandError(error) from error
        except DatabaseError as error:
            raise CommandError(_explain(error)) from error

    def write_csv(self, path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Write the file whole or not at all, so that a failure spares an earlier one."""
        with replacing(path) as draft, draft.open("a", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(header)
            writer.writerows(rows)


class ReadingCommand(SiteCommand):
    """A command that reads a file of the user's."""

    file_argument: dict[str, Any] = {}

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, **self.file_argument)
        parser.add_argument("--encoding", help="such as cp1250, if it is not recognised")
        parser.add_argument(
            "--column",
            action="append",
            default=[],
            metavar="NAME=HEADER",
            help="read the column with this header or number as NAME, or NAME= for none; repeats",
        )
        parser.add_argument("--sheet", help="the worksheet, or the list in a JSON file, to read")
        parser.add_argument(
            "--header", action=BooleanOptionalAction, help="whether the first row is a header"
        )
        parser.add_argument("--date-order", choices=DATE_ORDERS, help="of dates like 01/02/2024")

    @contextmanager
    def reading(self, options: dict[str, Any]) -> Iterator[Source]:
        with show_progress("lines") as advance:
            yield Source(
                options["file"],
                encoding=options["encoding"],
                sheet=options["sheet"],
                has_header=options["header"],
                columns=parse_column_names(options["column"]),
                attributes=options.get("attribute", ()),
                url_template=options.get("url", ""),
                date_order=options["date_order"],
                list_separator=options.get("list_separator"),
                unrated=options.get("unrated"),
                on_progress=advance,
            )


class ImportCommand(ReadingCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--skip-invalid", action="store_true", help="store the good rows anyway"
        )
        parser.add_argument("--dry-run", action="store_true", help="report, but store nothing")
        parser.add_argument(
            "--rejected", type=Path, metavar="FILE", help="write any bad rows here, to be corrected"
        )

    def handle(self, rejected: Path | None, **options: Any) -> str:
        report = Report(options["skip_invalid"], options["dry_run"])
        if rejected:
            check_writable(rejected, options["file"])
        try:
            with self.reading(options) as source:
                self.load(source, options, report)
        except BaseException:
            if report.counts and not report.dry_run:
                self.stderr.write("Only part of the file is stored. Run this again to finish it.")
            raise
        finally:
            if rejected and report.rejections:
                with replacing(rejected) as draft, draft.open("ab") as file:
                    file.write(write_for_spreadsheets(report.tabulate_rejections()))
        return str(report)

    def load(self, source: Source, options: dict[str, Any], report: Report) -> None:
        raise NotImplementedError


class ExportCommand(SiteCommand):
    header: Sequence[str]
    list_rows: Callable[[], Iterable[Sequence[Any]]]

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--output", type=Path, metavar="FILE", required=True)

    def handle(self, output: Path, **options: Any) -> None:
        rows = tqdm(self.list_rows(), unit=" rows", disable=None, leave=False)
        self.write_csv(output, self.header, rows)


def add_scale_argument(parser: CommandParser) -> None:
    parser.add_argument("--scale", metavar="MIN:MAX", help="the scale that the file is on")
    parser.add_argument(
        "--unrated", type=float, metavar="VALUE", help="a number that stands for no rating"
    )
    parser._negative_number_matcher = re.compile(r"-[\d.]")  # so that -10:10 is not an option


def read_scale(options: dict[str, Any]) -> Scale | None:
    return Scale.parse(options["scale"]) if options["scale"] else None


@contextmanager
def show_progress(unit: str) -> Iterator[Callable[..., None]]:
    """Yield a function of (done, total) that draws a bar, if stderr is a terminal."""
    with tqdm(unit=f" {unit}", disable=None, leave=False) as bar:

        def advance(done: int, total: int | None = None) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance


def check_writable(path: Path, *inputs: Path | None) -> None:
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(f"Cannot write {path}: name a file in a folder that exists.")
    database = Path(connection.settings_dict["NAME"]) if connection.vendor == "sqlite" else None
    for read in filter(None, [database, *inputs]):
        if path.is_file() and read.exists() and read.samefile(path):
            raise InputError(f"Writing {path} would overwrite data that is being read.")


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Yield an empty draft that takes the path's place once the block has succeeded.

    It is no more open to others than the file that it replaces. A stream is yielded itself.
    """
    check_writable(path)
    if path.parent in STREAM_FOLDERS or (path.exists() and not path.is_file()):
        if path.is_file() and path.stat().st_mode & 0o666 & ~mode:
            path.chmod(path.stat().st_mode & mode)
        yield path
        return
    target = path.resolve()
    draft = target.with_name(f".partial-{target.name}")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(mode & target.stat().st_mode | 0o200 if target.exists() else mode)
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def has_pending_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def _explain(error: DatabaseError) -> str:
    try:
        if has_pending_migrations():
            return NOT_MIGRATED
    except DatabaseError:
        return f"Cannot use the database; check DATABASE_URL. {error}"
    return f"The database reported: {error}"
