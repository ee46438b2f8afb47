"""Share work that holds the GIL among copies of this process."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any

from django.conf import settings
from django.db import connection

MIN_INPUTS = 3  # with fewer, forking gains nothing

_work: Callable[[Any], Any]  # of a copy


def map_in_processes[T, R](function: Callable[[T], R], inputs: Sequence[T]) -> Iterator[R]:
    """Like `map`, for commands. The copies inherit the function, and all that it refers to."""
    cores = settings.COMMAND_CORES
    if cores == 1 or len(inputs) < MIN_INPUTS:
        yield from map(function, inputs)
        return
    connection.close()  # each copy must open its own
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(cores, context, _start, (function,)) as pool:
        try:
            yield from pool.map(_do, inputs, buffersize=2 * cores)
        except BrokenExecutor:
            raise ChildProcessError("A process was killed, perhaps for lack of memory.") from None
        except KeyboardInterrupt:
            pool.terminate_workers()  # which may be waiting for the database
            raise


def _start(function: Callable[[Any], Any]) -> None:
    global _work
    _work = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _do(argument: Any) -> Any:
    return _work(argument)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
