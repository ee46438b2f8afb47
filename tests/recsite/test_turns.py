import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from recsite.operations import turns


def test_quick_requests_never_overlap(monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 60)
    queue, running = turns.Turns(), []

    def count_running(number):
        with queue.take():
            running.append(number)
            time.sleep(0.001)
            count = len(running)
            running.remove(number)
        return count

    count_running(-1)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(count_running, range(40))) == {1}


def test_a_slow_request_lets_the_next_one_pass():
    queue, passed = turns.Turns(), threading.Event()

    def go():
        with queue.take():
            passed.set()

    with queue.take():
        threading.Thread(target=go, daemon=True).start()
        assert passed.wait(30)


def test_a_request_that_fails_gives_up_its_turn():
    queue = turns.Turns()
    with pytest.raises(KeyError), queue.take():
        raise KeyError
    assert not queue._lock.locked()


@pytest.mark.parametrize(
    ("method", "path", "expected"),
    [
        ("GET", "/api/v1/ratings/", True),
        ("POST", "/api/v1/recommendations/", True),
        ("POST", "/api/v1/ratings/", False),
        ("POST", "/admin/", False),
        ("POST", "/nowhere/", False),
    ],
)
def test_only_requests_that_may_write_queue_with_the_writers(method, path, expected):
    assert turns.only_reads(method, path) is expected
