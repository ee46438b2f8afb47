"""The model and the catalogue as arrays, kept in each process and checked on every use."""

import logging
import threading
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ratings.models import Revision, Scale
from recommender import storage
from recommender.engine.content.similarity import Similarity
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.model import Model
from recommender.engine.sparse import SparseRows
from recommender.models import Publication, TrainingRun
from recommender.queries import fetch
from recommender.serving.attributes import AttributeIndex
from recommender.serving.catalogue import LiveCatalogue, link_newer_items, read_edits
from recommender.serving.popularity import LivePopularity

logger = logging.getLogger(__name__)

_STATE = """
    SELECT run.id, run.token, content.id, content.token, edits, minimum, maximum, step, ratings
    FROM ratings_revision, ratings_scale, recommender_publication
    LEFT JOIN recommender_trainingrun AS run ON run.id = active_id
    LEFT JOIN recommender_trainingrun AS content ON content.id = run.compared_in_id
    -- Unless told that each has one row, PostgreSQL expects a billion and compiles the query.
    WHERE ratings_revision.id = 1 AND ratings_scale.id = 1 AND recommender_publication.id = 1
"""
_NO_VERSION = storage.Version(
    np.empty(0, np.int64), Model.from_popularity(np.empty(0)), SparseRows()
)


class _State(NamedTuple):
    run_id: int
    token: str | None
    content_id: int  # of the run that compared the items
    content_token: str | None
    edits: int
    minimum: float
    maximum: float
    step: float


@dataclass(frozen=True)
class Snapshot:
    number: int | None  # of the model; None until the first training
    model: Model
    catalogue: Catalogue
    scale: Scale
    companions: SparseRows  # what is bought in the same order


class Loader:
    _live: LiveCatalogue

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._state: _State | None = None
        self._version = _NO_VERSION
        self._live_popularity = LivePopularity()

    def __call__(self) -> Snapshot:
        """Return a snapshot that reflects every change committed before the call."""
        state, ratings_stamp = _read_state()
        with self._lock:
            if state != self._state:
                self._catch_up(_read_state()[0])  # another thread may have gone further meanwhile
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

    def _catch_up(self, state: _State) -> None:
        old, self._state = self._state, None  # so that after a failure all is read afresh
        is_new_model = not old or old.token != state.token
        if is_new_model:
            is_shared = old and old.content_token == state.content_token
            self._version = _load_version(state, self._version if is_shared else _NO_VERSION)
        edited = read_edits(old.edits, state.edits) if old and old.edits != state.edits else None
        is_lost = not old or (old.edits != state.edits and not edited)
        if is_lost:
            self._attributes = AttributeIndex()
        elif edited:
            self._attributes.update(edited.restocked | edited.described)
        version, model = self._version, self._version.model
        if is_lost or (is_new_model and not self._live.starts_with(version.item_ids)):
            self._live = LiveCatalogue(version.item_ids, self._attributes)
        elif edited:
            self._live.update(edited)
        catalogue = self._live.catalogue
        newer_ids = catalogue.index.item_ids[model.item_count :]
        if is_new_model or is_lost or (edited and np.isin([*edited.described], newer_ids).any()):
            similarity = link_newer_items(model.similarity, catalogue.index, model.item_count)
            self._model = replace(model, similarity=similarity)
        number = None if version is _NO_VERSION else state.run_id
        scale = Scale(minimum=state.minimum, maximum=state.maximum, step=state.step)
        self._snapshot = Snapshot(number, self._model, catalogue, scale, version.companions)
        self._state = state


current_snapshot = Loader()


def _read_state() -> tuple[_State, int]:
    """Also return the stamp of the ratings."""
    while not (rows := fetch(_STATE)):
        for singleton in (Revision, Scale, Publication):
            singleton.load()
    return _State(*rows[0][:-1]), rows[0][-1]


def _load_version(state: _State, sibling: storage.Version) -> storage.Version:
    """The sibling, if there is one, is a version with the same content."""
    if not state.token:
        return _NO_VERSION
    run_id, similarity = state.run_id, sibling.model.similarity
    try:
        version: storage.Version = storage.load(run_id, storage.MODEL, storage.Version)
        if sibling is _NO_VERSION:
            similarity = storage.load(state.content_id, storage.CONTENT, Similarity, "similarity.")
        return replace(version, model=replace(version.model, similarity=similarity))
    except storage.UnreadableError as error:
        logger.error("%s. Serving popular items until the next training.", error)
        TrainingRun.objects.filter(pk=run_id).update(revision="", error=str(error))
        # End any roll-back to it, or no newer model could be published.
        Publication.objects.filter(active=run_id, pinned=True).release()
        return _NO_VERSION
