import zipfile
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from ratings.errors import InputError
from ratings.importing.movielens import list_data_files
from ratings.management.base import (
    ReadingCommand,
    add_scale_argument,
    check_writable,
    show_progress,
)
from ratings.models import Scale
from recommender.engine.selection.metrics import LIST_LENGTH
from recommender.evaluation import datasets
from recommender.evaluation.classifiers import CLASSIFIERS
from recommender.evaluation.comparison import Comparison, compare
from recommender.evaluation.methods import OWN, Builder
from recommender.evaluation.protocols import PROTOCOLS

HOW_TO_INSTALL = "run `pip install -r requirements-rivals.txt`, or install the `rivals` extra."


class Command(ReadingCommand):
    help = "Compare methods on held-out ratings. The published model is not touched."
    file_argument = {
        "nargs": "?",
        "help": "a MovieLens download or a ratings file, instead of the site's own ratings",
    }

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_scale_argument(parser)
        parser.add_argument("--items", type=Path, metavar="FILE", help="a ratings file's items")
        parser.add_argument("--protocol", choices=PROTOCOLS, default="folds")
        parser.add_argument("--method", action="append", metavar="NAME", help="only these")
        parser.add_argument("--limit", type=int, default=LIST_LENGTH, help="the lists' length")
        parser.add_argument("--output", type=Path, metavar="FILE", help="write CSV")
        parser.add_argument("--chart", type=Path, metavar="FILE", help="write PNG, SVG or PDF")

    def handle(self, output: Path | None, chart: Path | None, limit: int, **options: Any) -> None:
        if not 1 <= limit <= 1000:
            raise InputError("--limit must be between 1 and 1000.")
        file = options["file"]
        inputs = list_data_files(file) if file and file.is_dir() else [file, options["items"]]
        for path in filter(None, [output, chart]):
            check_writable(path, *inputs)
        if chart and chart.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise InputError("A chart's name must end in .png, .svg or .pdf.")
        if chart and not find_spec("matplotlib"):
            raise InputError(f"A chart needs Matplotlib: {HOW_TO_INSTALL}")
        methods = self._choose_methods(options["method"])
        data = self._read(options)
        with show_progress("models") as advance:
            comparison = compare(data, methods, options["protocol"], limit, advance)
        self._print_table(comparison)
        if output:
            metrics = comparison.metrics
            rows = ([name, *map(row.get, metrics)] for name, row in comparison.figures.items())
            self.write_csv(output, ["method", *metrics], rows)
        if chart and comparison.figures:
            from recommender.evaluation.chart import draw_chart

            draw_chart(comparison, chart)

    def _choose_methods(self, names: list[str] | None) -> dict[str, Builder]:
        methods = OWN | CLASSIFIERS
        if find_spec("surprise") and find_spec("mlxtend"):
            from recommender.evaluation.rivals import RIVALS

            methods |= RIVALS
        else:
            self.stdout.write(f"To compare with the paper's four rivals too, {HOW_TO_INSTALL}")
        if unknown := set(names or ()) - set(methods):
            raise InputError(f"There is no method {min(unknown)!r}: use {', '.join(methods)}.")
        return {name: methods[name] for name in names or methods}

    def _read(self, options: dict[str, Any]) -> datasets.Data:
        path, scale = options["file"], options["scale"] and Scale.parse(options["scale"])
        if path is None:
            if scale or options["items"]:
                raise InputError("--scale and --items describe a file; name one.")
            return datasets.read_site()
        with self.reading(options) as source:
            if path.is_dir() or zipfile.is_zipfile(path):
                return datasets.read_movielens(source, scale)
            return datasets.read_files(source, options["items"], scale)

    def _print_table(self, comparison: Comparison) -> None:
        def print_row(label: str, cells: Iterable[str]) -> None:
            columns = zip(cells, comparison.figures, strict=True)
            self.stdout.write(
                f"{label:18}" + "".join(c.rjust(max(len(n), 10) + 2) for c, n in columns)
            )

        print_row("", comparison.figures)
        for metric in comparison.metrics:
            values = (row.get(metric) for row in comparison.figures.values())
            print_row(metric, ("-" if value is None else f"{value:.4f}" for value in values))
        for name, reason in comparison.left_out.items():
            self.stdout.write(f"Left out {name}: {reason}.")
