"""numba's compiler, with a cache on disk that is never stale and never required.

numba notices a change only in a function's own file, so it would go on using a caller that was
compiled against an old callee. Each version of the engine's source therefore has its own folder.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import config

ENGINE = Path(__file__).parent


def kernel[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]:
    """Compile a function to machine code that releases the GIL. The options are `numba.njit`'s."""
    if folder := _find_cache_folder():
        vars(config)["CACHE_DIR"] = str(folder)
    return numba.njit(cache=bool(folder), nogil=True, **options)


@cache
def _find_cache_folder() -> Path | None:
    """Return the first writable folder for compiled code, or None to do without a cache."""
    source = b"".join(path.read_bytes() for path in sorted(ENGINE.rglob("*.py")))
    name = f"recsite-{hashlib.sha256(source).hexdigest()[:16]}"
    users_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    for parent in filter(
        None, [os.environ.get("NUMBA_CACHE_DIR"), ENGINE / "__pycache__", users_cache]
    ):
        folder = Path(parent, name)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return folder
    return None


@kernel()
def find_largest(values: np.ndarray, count: int) -> np.ndarray:
    """Return the indexes of the `count` largest positive float32 values, or of all if fewer.

    It finds the cut-off by bisection, since counting is vectorised where partitioning is not.
    Positive floats are in the same order as their bits are, read as integers.
    """
    bits = values.view(np.int32)
    low, high = 0, 2**31 - 1  # at least `count` values reach `low`, and fewer reach `high`
    middle, reached = 1, len(bits)
    while low < middle:
        found, bound = np.int32(0), np.int32(middle)
        for index in range(len(bits)):
            found = np.int32(found + (bits[index] >= bound))
        if found >= count or middle == 1:
            low, reached = middle, int(found)
        else:
            high = middle
        middle = (low + high) // 2 if reached > count else low
    # An unsigned index needs no check for negative values.
    indexes, size = np.empty(reached + 1, np.uint32), 0
    spare = reached - count  # of those that tie for the last place
    for index in range(len(bits)):
        if spare > 0 and bits[index] == low:
            spare -= 1
        else:
            indexes[size] = index
            size += bits[index] >= low
    return indexes[:size]
