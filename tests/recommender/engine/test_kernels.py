import os
import shutil
import subprocess
import sys

import pytest

from recommender.engine import kernels

CALLEE = "from kernels import kernel\n@kernel()\ndef callee():\n    return {}\n"
CALLER = """
from callee import callee, kernel
@kernel()
def caller():
    return callee()
print(caller(), len(caller.stats.cache_hits))
"""


@pytest.fixture
def run(tmp_path):
    """Run an engine of two kernels. Return its answer, and whether it came from the cache."""
    shutil.copy(kernels.__file__, tmp_path)
    (tmp_path / "caller.py").write_text(CALLER)

    def run_with(answer, **env):
        (tmp_path / "callee.py").write_text(CALLEE.format(answer))
        inherited = {k: v for k, v in os.environ.items() if "CACHE" not in k}
        command = [sys.executable, "-B", tmp_path / "caller.py"]
        return subprocess.check_output(command, env=inherited | env, text=True).split()

    return run_with


def test_a_change_in_a_callee_reaches_its_cached_caller(run):
    assert [run(1), run(1), run(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_kernels_run_where_nothing_can_be_written(run, tmp_path):
    (blocked := tmp_path / "__pycache__").touch()  # a file, which stops even root
    assert run(1, HOME=str(blocked)) == ["1", "0"]
