"""Dataclasses of arrays, to and from the flat dictionaries that .npz files hold. No pickle."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from itertools import pairwise
from typing import Any, get_args, get_type_hints

import numpy as np

from recommender.engine.arrays import Array


@dataclass(frozen=True)
class Ragged:
    """A list of integer arrays, in a form that can be stored."""

    starts: Array
    values: Array

    @classmethod
    def join(cls, arrays: Sequence[Array]) -> Ragged:
        return cls(np.cumsum([0, *map(len, arrays)]), np.concatenate([np.empty(0, int), *arrays]))

    def split(self) -> list[Array]:
        return [self.values[start:stop] for start, stop in pairwise(self.starts)]


def flatten(record: Any, prefix: str = "") -> dict[str, Array]:
    """Return a dataclass as named arrays. Fields may be arrays, scalars, None or dataclasses."""
    arrays = {f"{prefix}type": np.asarray(type(record).__name__)}
    for field in fields(record):
        value = getattr(record, field.name)
        if is_dataclass(value):
            arrays |= flatten(value, f"{prefix}{field.name}.")
        elif value is not None:
            arrays[prefix + field.name] = np.asarray(value)
    return arrays


def restore[T](kind: type[T] | Any, arrays: Mapping[str, Array], prefix: str = "") -> T:
    """Undo `flatten`. The kind is a dataclass, or a union of them."""
    options = {option.__name__: option for option in get_args(kind) or [kind]}
    record_type = options[arrays[f"{prefix}type"].item()]
    values = {}
    for name, hint in get_type_hints(record_type).items():
        if f"{prefix}{name}.type" in arrays:
            values[name] = restore(hint, arrays, f"{prefix}{name}.")
        elif (array := arrays.get(prefix + name)) is not None:
            values[name] = array.item() if array.ndim == 0 else np.asarray(array)
    return record_type(**values)
