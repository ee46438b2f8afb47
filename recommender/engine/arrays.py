"""Small tools for NumPy arrays."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

Array = np.ndarray

THREADS = min(os.process_cpu_count() or 1, 4)


def top_k(scores: Array, k: int) -> Array:
    """Return the indexes of the k highest scores, highest first. Ties go to the lower index."""
    lowest = np.partition(scores, -k)[-k] if 0 < k < len(scores) else -np.inf
    candidates = np.flatnonzero(scores >= lowest)
    return candidates[np.argsort(-scores[candidates], kind="stable")[:k]]


def to_mask(indexes: Array, size: int) -> Array:
    """Return booleans that are true at these indexes. An index of -1, for unknown, is ignored."""
    return np.bincount(indexes[indexes >= 0], minlength=size) > 0


def number_rows(has_own: Array) -> Array:
    """Return each element's row in a table with one for each that is true, then a shared one."""
    return np.where(has_own, has_own.cumsum() - 1, has_own.sum()).astype(np.int32)


def slice_up(length: int, size: int) -> list[slice]:
    """Return at least one slice, each of up to `size` elements, that together cover the length."""
    return [slice(start, start + size) for start in range(0, length or 1, size)]


def map_in_threads[T, R](function: Callable[[T], R], inputs: Sequence[T]) -> Iterator[R]:
    """Like `map`, on several cores. It helps as far as the function releases the GIL."""
    if len(inputs) <= 1:
        yield from map(function, inputs)
        return
    with ThreadPoolExecutor(THREADS) as pool:
        yield from pool.map(function, inputs)


def run_together(first: Callable[[], Any], *others: Callable[[], Any]) -> list[Any]:
    """Return the results of independent functions. The first runs in the caller's thread."""
    with ThreadPoolExecutor(max(THREADS - 1, 1)) as pool:
        futures = [pool.submit(function) for function in others]
        return [first(), *(future.result() for future in futures)]
