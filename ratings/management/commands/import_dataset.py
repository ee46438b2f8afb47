from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from ratings.importing.imports import import_dataset
from ratings.importing.movielens import open_dataset
from ratings.management.base import (
    SiteCommand,
    add_import_arguments,
    add_scale_argument,
    show_progress,
    start_report,
)
from ratings.models import Scale


class Command(SiteCommand):
    help = "Import a MovieLens download (100K, 1M or latest), as a zip or a folder."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path)
        add_scale_argument(parser)
        add_import_arguments(parser)

    def handle(self, path: Path, scale: str | None, **options: Any) -> str:
        report = start_report(options)
        dataset = open_dataset(path)
        if scale:
            dataset.scale = Scale.parse(scale)
        with show_progress("lines") as dataset.ratings.source.on_progress:
            import_dataset(dataset, report)
        return str(report)
