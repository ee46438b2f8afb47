"""Which model version serves, and which are kept."""

import logging

from django.db import transaction
from django.db.models import Q

from ratings.errors import InputError
from ratings.jobs.models import Status
from recommender import storage
from recommender.models import Chunk, Publication, Step, StoredNetwork, TrainingRun

logger = logging.getLogger(__name__)

KEPT_MODELS = 5
KEPT_RUNS = 100


def activate(run: TrainingRun) -> None:
    """Serve a new version, unless staff have rolled back to an earlier one."""
    Publication.objects.filter(pk=Publication.load().pk, pinned=False).update(active=run)
    logger.info("Model %d is ready. %s", run.pk, run.describe_quality())


@transaction.atomic
def roll_back(run_id: int) -> bool:
    """Serve a kept version. Return whether it stays until released, which the newest does not."""
    if not Chunk.objects.filter(run=run_id, bundle=storage.MODEL).exists():
        raise InputError(f"Model {run_id} is no longer kept.")
    is_pinned = TrainingRun.objects.done().filter(pk__gt=run_id).exists()
    Publication.objects.update(active=run_id, pinned=is_pinned)
    return is_pinned


def prune() -> None:
    ended = TrainingRun.objects.exclude(status=Status.RUNNING)
    newest = ended.done().values_list("pk", flat=True)[:KEPT_MODELS]
    kept = [pk for pk in (*newest, Publication.load().active_id) if pk]
    # A run that is starting takes over only what the newest model did, and that is kept.
    lenders = TrainingRun.objects.filter(pk__in=kept).values_list("compared_in", "validated_in")
    compared, validated = ({row[n] for row in lenders} - {None} for n in (0, 1))
    spent = list(ended.exclude(pk__in=kept).values_list("pk", flat=True))
    working = Q(bundle__in=[storage.EXPORT, storage.STARS]) | Q(bundle__startswith=storage.DRAFT)
    Chunk.objects.filter(working, run__in=ended).delete()
    Chunk.objects.filter(run__in=spent).exclude(run__in=compared, bundle=storage.CONTENT).delete()
    StoredNetwork.objects.filter(run__in=spent).delete()
    Step.objects.filter(run__in=ended.done()).delete()
    TrainingRun.objects.filter(pk__in=set(spent[KEPT_RUNS:]) - compared - validated).delete()
