"""The life of a run. Celery tasks and the `train` command drive it through the same functions."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.conf import settings
from django.db import IntegrityError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from ratings.errors import InputError
from ratings.jobs.attempts import attempting
from ratings.jobs.models import Status
from ratings.models import Revision
from recommender.models import Publication, Step, TrainingRun
from recommender.training import memory
from recommender.training.versions import prune

logger = logging.getLogger(__name__)


def start_run(engine: str | None = None, is_full: bool = False) -> TrainingRun:
    """Start a run, or return the one that is under way. A full one reuses nothing."""
    earlier = TrainingRun.objects.done().values("validated_in_id", "compared_in_id").first()
    offered = {} if is_full else dict(earlier or {})  # its steps see if these still hold
    while not (run := TrainingRun.objects.running().first()):
        try:
            with transaction.atomic():
                run = TrainingRun.objects.create(
                    engine=engine or settings.RECSITE_ENGINE, **offered
                )
                kinds = [kind for kind in Step.Kind if kind != Step.Kind.LEARN]  # export adds those
                Step.objects.bulk_create(Step.plan(run, kind) for kind in kinds)
                logger.info("Started run %d with the %s engine", run.pk, run.engine)
                return run
        except IntegrityError:
            logger.info("Another run started at the same moment")
    return run


def perform(step_id: int) -> list[int]:
    """Attempt a step, if it is still to be done. Return the steps that this has made ready."""
    step = Step.objects.claim(step_id)
    if step is None:
        return []
    memory.share_between_threads()
    with attempting(step):
        from recommender.training.steps import WORK  # loads numba, which web processes never need

        WORK[Step.Kind(step.kind)](step)
    if step.kind != Step.Kind.LEARN:  # those are many, and each reuses the memory of the last
        memory.give_back()
    conclude_runs()
    ready = Step.objects.ready().filter(run=step.run_id)
    return list(ready.exclude(stage=step.stage, attempts=0).values_list("pk", flat=True))


def conclude_runs() -> None:
    """Fail the run if one of its steps has; once no run is going on, drop what is not needed."""
    for step in Step.objects.filter(status=Status.FAILED, run__status=Status.RUNNING):
        fail(TrainingRun.objects.filter(pk=step.run_id), f"{step}: {step.error}")
    if not TrainingRun.objects.running().exists():
        prune()


def fail(runs: QuerySet[TrainingRun], error: str) -> None:
    running = runs.filter(status=Status.RUNNING)
    if running.update(status=Status.FAILED, error=error, finished_at=timezone.now()):
        logger.warning("A training run ended: %s", error)


def is_due() -> bool:
    publication = Publication.load()
    newest = TrainingRun.objects.done().first()
    is_lost = newest and not newest.revision  # unreadable, or in an older format
    if not publication.automatic and not is_lost:
        return False
    since = timezone.now() - timedelta(minutes=publication.interval)
    # A run that found no ratings does not delay the first real one.
    recent = TrainingRun.objects.filter(started_at__gt=since)
    return not recent.exclude(status=Status.DONE, rating_count=0).exists() and is_stale()


def is_stale() -> bool:
    """Has anything changed since the newest model was trained?"""
    newest = TrainingRun.objects.done().first()
    return not newest or newest.revision != str(Revision.load())


def train(
    engine: str | None = None,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
    is_full: bool = False,
) -> TrainingRun:
    """Do a whole run in this process, in place of any that is under way."""
    fail(TrainingRun.objects.all(), "Replaced by a run in the foreground.")
    run = start_run(engine, is_full)
    pool = ThreadPoolExecutor(settings.COMMAND_CORES)
    try:
        while run.status == Status.RUNNING:
            ready = list(run.steps.ready().values_list("pk", flat=True))
            if not ready:  # a worker has taken what is left
                time.sleep(0.2)
                run.steps.sweep()
                conclude_runs()
            threaded = len(ready) > 1 and settings.COMMAND_CORES > 1
            for _ in pool.map(_perform_in_thread, ready) if threaded else map(perform, ready):
                on_progress(run.steps.filter(status=Status.DONE).count(), run.steps.count())
            if not (current := TrainingRun.objects.filter(pk=run.pk).first()):
                raise InputError("A backup was restored during this run. Train again.")
            run = current
    finally:
        fail(TrainingRun.objects.filter(pk=run.pk), "Interrupted.")
        pool.shutdown(cancel_futures=True)
    return run


def _perform_in_thread(step_id: int) -> list[int]:
    try:
        return perform(step_id)
    finally:
        connection.close()
