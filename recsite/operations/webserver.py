"""Granian, with a temporary folder in which its processes pool their metrics and rate limits."""

import fcntl
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from granian.cli import entrypoint

PREFIX = "recsite-metrics-"
# Memory where there is a choice, since a mapped file on a full disk kills the process that writes.
IN_MEMORY = "TMPDIR" not in os.environ and os.access("/dev/shm", os.W_OK)
PARENT = Path("/dev/shm" if IN_MEMORY else tempfile.gettempdir())


def main() -> None:
    _remove_abandoned_folders()
    with tempfile.TemporaryDirectory(prefix=PREFIX, dir=PARENT) as folder:
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)  # held until this process ends
        Path(folder, "locked").touch()
        os.environ.setdefault("PROMETHEUS_MULTIPROC_DIR", folder)
        os.environ["RECSITE_SERVER_DIR"] = folder
        entrypoint()


def _remove_abandoned_folders() -> None:
    """Remove the folders of servers that were killed, which no process holds a lock on."""
    for marker in PARENT.glob(f"{PREFIX}*/locked"):
        with suppress(OSError):
            descriptor = os.open(marker.parent, os.O_RDONLY)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(marker.parent)
            finally:
                os.close(descriptor)


if __name__ == "__main__":
    main()
