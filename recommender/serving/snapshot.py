"""The model and the catalogue as arrays, kept in each process and checked on every use."""

import logging
import threading
from dataclasses import dataclass, replace

import numpy as np

from ratings.models import Revision, Scale
from recommender import storage
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.model import Model
from recommender.models import Publication, TrainingRun
from recommender.queries import fetch
from recommender.serving.catalogue import link_newer_items, read_catalogue
from recommender.serving.popularity import LivePopularity

logger = logging.getLogger(__name__)

_STATE = """
    SELECT run.id, run.token, catalogue, ratings, minimum, maximum, step
    FROM ratings_revision, ratings_scale, recommender_publication
    LEFT JOIN recommender_trainingrun AS run ON run.id = active_id
    -- Unless told that each has one row, PostgreSQL expects a billion and compiles the query.
    WHERE ratings_revision.id = 1 AND ratings_scale.id = 1 AND recommender_publication.id = 1
"""


@dataclass(frozen=True)
class Snapshot:
    number: int | None  # of the model; None until the first training
    model: Model
    catalogue: Catalogue
    scale: Scale


class Loader:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._state: tuple[object, ...] | None = None
        self._token: str | None = None
        self._version: storage.Version | None = None
        self._live_popularity = LivePopularity()

    def __call__(self) -> Snapshot:
        """Return a snapshot that reflects every change committed before the call."""
        while not (rows := fetch(_STATE)):
            for singleton in (Revision, Scale, Publication):
                singleton.load()
        run_id, token, catalogue_stamp, ratings_stamp, minimum, maximum, step = rows[0]
        state = (token, catalogue_stamp, minimum, maximum, step)
        with self._lock:
            if token != self._token:
                self._version = _load_version(run_id) if token else None
                self._token = token
            if state != self._state:
                scale = Scale(minimum=minimum, maximum=maximum, step=step)
                self._snapshot = _take_snapshot(run_id, self._version, scale)
                self._state = state
            snapshot = self._snapshot
        if snapshot.model.scorer:
            return snapshot
        index = snapshot.catalogue.index
        popularity = self._live_popularity.read(ratings_stamp, index, snapshot.scale)
        model = replace(
            Model.from_popularity(popularity),
            similarity=snapshot.model.similarity,
            term_lifts=snapshot.model.term_lifts,
            blend=snapshot.model.blend,
        )
        return replace(snapshot, model=model)


current_snapshot = Loader()


def _load_version(run_id: int) -> storage.Version | None:
    try:
        return storage.load(run_id, storage.MODEL, storage.Version)
    except storage.UnreadableError as error:
        logger.error("%s. Serving popular items until the next training.", error)
        TrainingRun.objects.filter(pk=run_id).update(revision="", error=str(error))
        # End any roll-back to it, or no newer model could be published.
        Publication.objects.filter(active=run_id, pinned=True).release()
        return None


def _take_snapshot(run_id: int, version: storage.Version | None, scale: Scale) -> Snapshot:
    model = version.model if version else Model.from_popularity(np.empty(0))
    catalogue = read_catalogue(version.item_ids if version else np.empty(0, np.int64))
    similarity = link_newer_items(model.similarity, catalogue.index, model.item_count)
    model = replace(model, similarity=similarity)
    return Snapshot(run_id if version else None, model, catalogue, scale)
