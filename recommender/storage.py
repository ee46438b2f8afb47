"""Dataclasses of arrays in the database, as .npz files cut into chunks."""

import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from recommender.engine.arrays import Array, flatten, restore
from recommender.engine.contract import Network
from recommender.engine.model import Model
from recommender.models import Chunk

T = TypeVar("T")

FORMAT = 1  # raise this when stored arrays change meaning: sites then retrain by themselves
CHUNK_BYTES = 4 << 20

EXPORT = "export"
EXTRAS = "extras"
MODEL = "model"


class UnreadableError(OSError):
    """The bundle is missing, corrupt or in another format."""


@dataclass(frozen=True)
class Version:
    item_ids: Array  # the database key of each item index
    model: Model


def network_bundle(position: int) -> str:
    return f"network-{position}"


def save(run_id: int, bundle: str, record: object) -> None:
    with tempfile.TemporaryFile() as file:
        np.savez(file, allow_pickle=False, format=FORMAT, **flatten(record))
        file.seek(0)
        for position, data in enumerate(iter(lambda: file.read(CHUNK_BYTES), b"")):
            Chunk.objects.create(run_id=run_id, bundle=bundle, position=position, data=data)


def load(run_id: int, bundle: str, kind: type[T] | Any) -> T:
    with _open(run_id, bundle) as arrays:
        return restore(kind, arrays)


@contextmanager
def _open(run_id: int, bundle: str) -> Iterator[Mapping[str, Array]]:
    chunks = Chunk.objects.filter(run=run_id, bundle=bundle).order_by("position")
    with tempfile.TemporaryFile() as file:
        file.writelines(chunks.values_list("data", flat=True).iterator(chunk_size=1))
        file.seek(0)
        try:
            with np.load(file) as arrays:  # which checks each array's CRC
                if arrays["format"] != FORMAT:
                    raise ValueError(f"it is in format {arrays['format']}, not {FORMAT}")
                yield arrays
        except (EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
            raise UnreadableError(f"Cannot read {bundle} of run {run_id}: {error}") from error


def load_item_ids(run_id: int) -> Array:
    """The database key of each item index, without the rest of the model."""
    with _open(run_id, MODEL) as arrays:
        return arrays["item_ids"]


def load_network(run_id: int, position: int) -> Network:
    return load(run_id, network_bundle(position), Network)
