"""`map` on every core, for work that holds the GIL.

The standard pools share one pipe, so they hang if a process is killed while it writes, and they
outlive a parent that is killed. With a pipe each, either side sees the other's end.
"""

import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import Pipe, get_context
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from recommender.engine import THREADS

Task = TypeVar("Task")
Result = TypeVar("Result")

# A fork shares the model's memory, where Python 3.14's default would send each process a copy.
_CONTEXT: Any = get_context("fork" if sys.platform == "linux" else None)


def map_in_processes(work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
    """In order, reading one task ahead. Each process is given `work` only once."""
    processes: list[BaseProcess] = []
    busy: deque[Connection] = deque()
    try:
        for task in tasks:
            results = []
            with _expecting_answers():
                if len(processes) < THREADS:
                    busy.append(_start(work, processes))
                else:
                    results.append(busy[0].recv())
                    busy.rotate(-1)
                busy[-1].send(task)
            yield from results
        with _expecting_answers():
            results = [pipe.recv() for pipe in busy]
        yield from results
    finally:
        for process in processes:
            process.kill()
            process.join()


@contextmanager
def _expecting_answers() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError) as error:
        raise ChildProcessError("A process was lost, perhaps for lack of memory.") from error


def _start(work: Callable[[Any], Any], processes: list[BaseProcess]) -> Connection:
    ours, theirs = Pipe()
    with theirs:
        process = _CONTEXT.Process(target=_serve, args=(work, theirs, ours), daemon=True)
        process.start()
    processes.append(process)
    return ours


def _serve(work: Callable[[Any], Any], pipe: Connection, parents_end: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    parents_end.close()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(work(pipe.recv()))
