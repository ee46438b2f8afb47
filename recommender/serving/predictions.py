"""What a person would make of particular items, on the site's scale."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.history import History
from recommender.engine.stars.model import Posterior
from recommender.serving.people import Person
from recommender.serving.snapshot import Snapshot, current_snapshot


class Prediction(NamedTuple):
    rating: float
    low: float  # the rating falls between `low` and `high` four times in five
    high: float
    like_probability: float


def predict(person: Person, item_ids: Sequence[int]) -> Sequence[Prediction | None]:
    """Return a prediction for each item, or None for each if the site has no star model."""
    snapshot = current_snapshot()
    items = snapshot.catalogue.index.locate(item_ids)
    unknown = snapshot.model.item_count
    return forecast(snapshot, person.to_history(snapshot), np.where(items < 0, unknown, items))


def forecast(
    snapshot: Snapshot, history: History, items: Array, posterior: Posterior | None = None
) -> Sequence[Prediction | None]:
    if snapshot.model.stars is None:
        return [None] * len(items)
    columns = np.array(snapshot.model.stars.forecast(history, items, posterior), float)
    columns[:3] = snapshot.scale.minimum + snapshot.scale.span * columns[:3]
    return [Prediction(*row) for row in columns.T.round(4).tolist()]
