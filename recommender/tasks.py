from collections.abc import Iterable

from celery import shared_task
from django.db import transaction

from recommender.models import Step, TrainingRun
from recommender.training import runs


def request_run(engine: str | None = None) -> TrainingRun:
    """Start a run for the workers. If the broker is down, beat queues its steps later."""
    run = runs.start_run(engine)
    ready = list(run.steps.ready().values_list("pk", flat=True))
    transaction.on_commit(lambda: _prompt(ready), robust=True)
    return run


@shared_task
def perform_step(step_id: int) -> None:
    _prompt(runs.perform(step_id))


@shared_task
def tend_training() -> None:
    """Run by beat: recover lost steps, and start a run if one is due."""
    _prompt(Step.objects.sweep())
    runs.conclude_runs()
    if not TrainingRun.objects.running().exists() and runs.is_due():
        request_run()


def _prompt(step_ids: Iterable[int]) -> None:
    for step_id in step_ids:
        perform_step.delay(step_id)
