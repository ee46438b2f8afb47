import statistics
import time
from collections.abc import Callable


def time_once(work: Callable[..., object], *args: object) -> float:
    started = time.perf_counter()
    work(*args)
    return time.perf_counter() - started


def time_median(work: Callable[[], object], runs: int = 3) -> float:
    """After one unmeasured run, which compiles and fills caches."""
    work()
    return statistics.median(time_once(work) for _ in range(runs))


def show(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{seconds * 1000:.3g} ms"


def report(what: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{what:58} {show(ours):>9} = {ours / theirs:7.3g} × {peer} ({show(theirs)})", flush=True)
