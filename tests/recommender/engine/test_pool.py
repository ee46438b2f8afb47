import multiprocessing
import os
import signal
import subprocess
import sys

import pytest

from recommender.engine.pool import map_in_processes


def die_at_five(number):
    if number == 5:
        os.kill(os.getpid(), signal.SIGKILL)
    return number


@pytest.mark.parametrize("count", [0, 1, 2, 25])
def test_results_come_in_order_however_large(count):
    tasks = [bytes([97 + n]) * 1_000_000 for n in range(count)]
    assert list(map_in_processes(bytes.upper, tasks)) == [task.upper() for task in tasks]
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("count", [6, 25])
def test_a_killed_process_is_an_error_not_a_hang(count):
    with pytest.raises(ChildProcessError, match="lost"):
        list(map_in_processes(die_at_five, range(count)))
    assert not multiprocessing.active_children()


def test_no_process_outlives_a_killed_parent():
    code = """
import os, signal
from recommender.engine.pool import map_in_processes
for number in map_in_processes(abs, range(100)):
    os.kill(os.getpid(), signal.SIGKILL)
"""
    # The output ends only once every process that shares it has.
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=30)
    assert (done.returncode, done.stderr) == (-signal.SIGKILL, b"")
