from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from ratings.errors import InputError
from ratings.management.base import SiteCommand, replacing
from recommender.exploring import SUFFIXES, OpenNetwork
from recommender.models import Publication, TrainingRun


class Command(SiteCommand):
    help = "Write a network for pgmpy: BIF if discrete, JSON if gaussian. With no name, list them."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", nargs="?", help="the network's, usually a category's")
        parser.add_argument("--output", type=Path, metavar="FILE")
        parser.add_argument("--model", type=int, metavar="N", help="instead of the active one")

    def handle(self, name: str | None, output: Path | None, model: int | None, **kw: Any) -> str:
        number = model or Publication.load().active_id
        run = TrainingRun.objects.done().filter(pk=number or 0).first()
        if run is None:
            raise InputError(f"There is no model {model}." if model else "Run `train` first.")
        names = [network.name for network in run.networks.all()]
        if name is None and output is None:
            return "\n".join(names) or f"{run} has no networks."
        if name not in names:
            raise InputError(f"Name one of the networks of {run}: {'; '.join(names) or 'none'}.")
        suffix = SUFFIXES[run.engine]
        if output is None or output.suffix.lower() != suffix:
            raise InputError(f"Give --output FILE{suffix}, the format of a {run.engine} network.")
        with replacing(output) as draft:
            OpenNetwork(run.networks.filter(name=name)[0]).write(draft)
        return f"Wrote {name} of {run} to {output}."
