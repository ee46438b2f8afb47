"""Keep glibc from holding on to freed memory, which doubles the peak of a large run."""

import ctypes

M_ARENA_MAX = -8

_libc = ctypes.CDLL(None)
_is_glibc = hasattr(_libc, "malloc_trim")


def share_between_threads() -> None:
    """Let each thread that starts from now on reuse what another has freed."""
    if _is_glibc:
        _libc.mallopt(M_ARENA_MAX, 1)


def give_back() -> None:
    """Return what is free to the system."""
    if _is_glibc:
        _libc.malloc_trim(0)
