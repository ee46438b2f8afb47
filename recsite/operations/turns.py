"""Requests that run one after another, as long as each is quick.

Threads that all compute spend a quarter of their time passing the GIL around, and those that all
write to SQLite spend most of it asleep between tries.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.urls import is_valid_path
from rest_framework.permissions import SAFE_METHODS

TURN_SECONDS = 0.1


class Turns:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._deadline = 0.0

    @contextmanager
    def take(self) -> Iterator[None]:
        """Wait for the others, unless the one whose turn it is has outlasted TURN_SECONDS."""
        while not self._lock.acquire(timeout=max(self._deadline - time.monotonic(), 0)):
            if time.monotonic() >= self._deadline:
                yield
                return
        self._deadline = time.monotonic() + TURN_SECONDS
        try:
            yield
        finally:
            self._lock.release()


def only_reads(method: str, path: str) -> bool:
    """Whether a request changes nothing. An API view may say that even its POST does not."""
    if method in SAFE_METHODS:
        return True
    view = (match := is_valid_path(path)) and getattr(match.func, "view_class", None)
    return method in getattr(view, "reading_methods", ())
