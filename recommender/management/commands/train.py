from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from ratings.jobs.models import Status
from ratings.management.base import SiteCommand, show_progress
from recommender.engine.settings import ENGINES
from recommender.models import Publication
from recommender.training.runs import train


class Command(SiteCommand):
    help = "Train and publish a model in the foreground, by the same steps that the workers run."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--engine", choices=ENGINES, help="instead of RECSITE_ENGINE")
        parser.add_argument(
            "--full", action="store_true", help="compare the items, tune and validate anew"
        )

    def handle(self, engine: str | None, full: bool, **options: Any) -> str:
        with show_progress("steps") as advance:
            run = train(engine, advance, full)
        if run.status != Status.DONE or not run.finished_at:
            raise CommandError(f"Training failed, and the previous model still serves. {run.error}")
        if run.engine != settings.RECSITE_ENGINE:
            self.stderr.write(
                f"Periodic training will replace this unless RECSITE_ENGINE={run.engine}."
            )
        seconds = (run.finished_at - run.started_at).total_seconds()
        verb = "Published" if Publication.load().active == run else "Held back, by a roll-back,"
        return (
            f"{verb} model {run.pk} ({run.engine}): {run.networks.count():,} networks "
            f"from {run.rating_count:,} ratings or purchases in {seconds:.1f} s.\n"
            f"{run.describe_quality()}"
        )
