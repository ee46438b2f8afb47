"""When a run may take over what an earlier one worked out.

All that is learned from ratings item by item, such as networks, tastes and stars, is learned in
every run. The settings, the blend and the links between alike items change far more slowly.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import fields
from datetime import timedelta
from typing import Any

import numpy as np
from django.utils import timezone

from ratings.models import Item, Revision
from recommender.content.terms import list_descriptive
from recommender.engine.data.history import is_liked
from recommender.engine.fitting import ModelFitter
from recommender.engine.selection.plan import Plan
from recommender.models import TrainingRun

MAX_AGE = timedelta(days=1)
# The shares by which the data may change.
REVALIDATE_AFTER = 0.1
RETUNE_AFTER = 0.25


def measure_sizes(fitter: ModelFitter) -> list[int]:
    """Count the rows, values, dates and likes, and the categories' members and content links."""
    log = fitter.log
    masks = (np.isfinite(log.levels), np.isfinite(log.times), is_liked(log.levels))
    members, links = sum(map(len, fitter.categories)), len(fitter.content.similarity.links)
    return [len(log), *(int(mask.sum()) for mask in masks), members, links]


def hash_attributes() -> str:
    """A text attribute's new value calls for no run, but the next one must take it in."""
    digest = hashlib.sha256()
    rows = Item.objects.exclude(attributes={}).order_by("pk").values_list("pk", "attributes")
    for key, attributes in rows.iterator():
        if texts := list(list_descriptive(attributes)):
            digest.update(ascii((key, texts)).encode())
    return digest.hexdigest()


def may_reuse_content(run: TrainingRun) -> bool:
    earlier = run.compared_in
    return bool(
        earlier
        and earlier.revision.startswith(Revision.load().catalogue_prefix)
        and (earlier.embeddings, earlier.attributes) == (run.embeddings, run.attributes)
        and _still_holds(earlier, [earlier.rating_count], [run.rating_count])
    )


def find_plan(run: TrainingRun, sizes: Sequence[int]) -> dict[str, Any] | None:
    """Return an earlier run's plan as fields for this one, if it still holds.

    A site that was too small to validate on is tried again in every run.
    """
    earlier = run.validated_in
    if not (
        earlier
        and earlier.validation_users
        and (earlier.engine, earlier.embeddings) == (run.engine, run.embeddings)
        and _still_holds(earlier, earlier.sizes, sizes)
    ):
        return None
    names = [*(field.name for field in fields(Plan)), "tuned_on"]
    return {name: getattr(earlier, name) for name in names}


def find_tuning(run: TrainingRun, sizes: Sequence[int]) -> TrainingRun | None:
    """Return an earlier run whose settings did well, on about as many rows, values and dates."""
    earlier = run.validated_in
    if not earlier or not earlier.tuned_on or not earlier.trusted or earlier.engine != run.engine:
        return None
    change = np.abs(np.subtract(sizes, earlier.tuned_on))[:3].max()
    return earlier if change <= RETUNE_AFTER * earlier.tuned_on[0] else None


def _still_holds(earlier: TrainingRun, before: Sequence[int], now: Sequence[int]) -> bool:
    is_recent = timezone.now() - earlier.started_at < MAX_AGE
    return is_recent and np.allclose(now, before, rtol=REVALIDATE_AFTER)
