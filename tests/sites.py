"""A whole site in real processes, on a data folder of its own."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

MANAGE = str(Path(__file__).parent.parent / "manage.py")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if result := condition():
                return result
        time.sleep(0.05)
    raise TimeoutError(f"Waited {seconds} s in vain")


class Site:
    def __init__(self, folder, **env):
        self.folder, self.port, self.processes = folder, free_port(), []
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("RECSITE", "DJANGO"))}
        self.env = inherited | {"RECSITE_DATA_DIR": str(folder / "data"), "DATABASE_URL": ""} | env
        self.log = folder / "log"

    def manage(self, *args, check=True):
        command = [sys.executable, MANAGE, *map(str, args)]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done

    def start(self, *args):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [sys.executable, *map(str, args)],
                env=self.env,
                cwd=Path(MANAGE).parent,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        return process

    def up(self, *args):
        process = self.start(MANAGE, "up", "--port", self.port, *args)
        wait_for(lambda: self.call("/healthz"))
        return process

    def call(self, path, data=None, key=""):
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.port}{path}",
            data=None if data is None else json.dumps(data).encode(),
            headers={"Authorization": f"Bearer {key}", "Content-Type": "application/json"},
        )
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(request, timeout=60) as response:
            return json.load(response)

    def close(self):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
        if self.log.exists():
            print(self.log.read_text())
