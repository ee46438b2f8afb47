"""Dataclasses of arrays in the database, as .npz files cut into chunks."""

import io
import logging
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ratings.chunks import CHUNK_BYTES, open_chunks
from recommender.engine.arrays import Array
from recommender.engine.model import Model, Network
from recommender.engine.sparse import SparseRows
from recommender.models import Chunk
from recommender.records import flatten, restore

logger = logging.getLogger(__name__)

FORMAT = 6  # raise this when stored arrays change meaning: sites then retrain by themselves
MAPPED_BYTES = 4 << 20

EXPORT = "export"
CONTENT = "content"
STARS = "stars"
MODEL = "model"
DRAFT = "draft-"  # and a position: a network with all that publishing needs
NETWORK = "network-"  # and a position: what is kept of it
# zipfile raises RuntimeError for a header that claims a password, or an unknown compression.
_DAMAGE = (EOFError, KeyError, RuntimeError, TypeError, ValueError, zipfile.BadZipFile)


class UnreadableError(OSError):
    """The bundle is missing, corrupt or in another format."""


@dataclass(frozen=True)
class Version:
    item_ids: Array  # the database key of each item index
    model: Model
    companions: SparseRows


def save(run_id: int, bundle: str, record: object) -> None:
    with tempfile.TemporaryFile() as file:
        np.savez(file, allow_pickle=False, format=FORMAT, **flatten(record))
        file.seek(0)
        for position, data in enumerate(iter(lambda: file.read(CHUNK_BYTES), b"")):
            Chunk.objects.create(run_id=run_id, bundle=bundle, position=position, data=data)


def load[T](run_id: int, bundle: str, kind: type[T] | Any, prefix: str = "") -> T:
    """Read a stored dataclass, or the field of one whose name and a dot are the prefix.

    Large arrays are memory-mapped, so only what is used is held.
    """
    with _open(run_id, bundle) as archive:
        arrays = {}
        for entry in archive.infolist():
            if entry.filename.startswith(prefix):
                read = _map if entry.file_size > MAPPED_BYTES else _read
                arrays[entry.filename.removesuffix(".npy")] = read(archive, entry.filename)
        return restore(kind, arrays, prefix)


def is_whole(run_id: int, bundle: str) -> bool:
    """Whether a bundle is there, undamaged and in this format."""
    try:
        with _open(run_id, bundle) as archive:
            return archive.testzip() is None
    except UnreadableError:
        return False


def load_item_ids(run_id: int) -> Array:
    """The database key of each item index, without the rest of the model."""
    with _open(run_id, MODEL) as archive:
        return _read(archive, "item_ids.npy")


def load_network(run_id: int, position: int, prefix: str = NETWORK) -> Network:
    return load(run_id, f"{prefix}{position}", Network)


@contextmanager
def _open(run_id: int, bundle: str) -> Iterator[zipfile.ZipFile]:
    """Open a bundle, raising UnreadableError if it turns out to be damaged or outdated."""
    chunks = Chunk.objects.filter(run=run_id, bundle=bundle).order_by("position")
    try:
        with zipfile.ZipFile(open_chunks(chunks)) as archive:
            if (found := _read(archive, "format.npy")) != FORMAT:
                raise ValueError(f"it is in format {found}, not {FORMAT}")
            yield archive
    except _DAMAGE as error:
        raise UnreadableError(f"Cannot read {bundle} of run {run_id}: {error}") from error


def _read(archive: zipfile.ZipFile, name: str) -> Array:
    return np.load(io.BytesIO(archive.read(name)))


def _map(archive: zipfile.ZipFile, name: str) -> Array:
    """Map an array from a file that has no name, and so cannot outlive the process."""
    try:
        with archive.open(name) as stored, tempfile.TemporaryFile() as file:
            shutil.copyfileobj(stored, file)
            file.seek(0)
            np.lib.format.read_magic(file)
            shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
            return np.memmap(file, dtype, "c", file.tell(), shape, "F" if is_fortran else "C")
    except OSError as error:  # a fault of this machine, not of the model
        logger.warning("Keeping %s in memory, as the temporary folder failed: %s", name, error)
        return _read(archive, name)
