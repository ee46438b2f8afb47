"""A whole site in real processes, on a data folder of its own."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
import urllib.request
from contextlib import closing, suppress
from pathlib import Path

import psycopg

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
    python, program = sys.executable, MANAGE

    def __init__(self, folder, **env):
        self.folder, self.port, self.processes = folder, free_port(), []
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("RECSITE", "DJANGO"))}
        self.env = inherited | {"RECSITE_DATA_DIR": str(folder / "data"), "DATABASE_URL": ""} | env
        self.log = folder / "log"

    def manage(self, *args, check=True):
        command = [self.python, self.program, *map(str, args)]
        done = subprocess.run(
            command, env=self.env, cwd=self.folder, capture_output=True, text=True
        )
        assert not (check and done.returncode), done.stderr
        return done

    def prepare(self, ratings):
        self.manage("migrate")
        path = self.folder / "ratings.csv"
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in ratings))
        self.manage("import_ratings", path)
        self.key = self.manage("create_api_key", "test").stdout.splitlines()[-1]

    def start(self, *args):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [self.python, *map(str, args)],
                env=self.env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
                # A shell starts a background job with SIGINT ignored, which a child inherits.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        self.processes.append(process)
        return process

    def up(self, *args):
        process = self.start(self.program, "up", "--port", self.port, *args)
        wait_for(lambda: self.call("/healthz"))
        return process

    def run(self, name, *args):
        """One process on its own, as in production."""
        process = self.start(self.program, "start", name, "--port", self.port, *args)
        if name == "web":
            wait_for(lambda: self.call("/healthz"))
        return process

    def kill(self, process):
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def sql(self, statement):
        """Look at the database directly, not through the product."""
        if url := self.env["DATABASE_URL"]:
            connection = psycopg.connect(url, autocommit=True)
        else:
            connection = sqlite3.connect(
                Path(self.env["RECSITE_DATA_DIR"], "recsite.sqlite3"),
                timeout=60,
                isolation_level=None,
            )
        with closing(connection):
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def api(self, path, data=None, method=None):
        return self.call(f"/api/v1/{path}", data, self.key, method)

    def call(self, path, data=None, key="", method=None):
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.port}{path}",
            data=None if data is None else json.dumps(data).encode(),
            headers={"Authorization": f"Bearer {key}", "Content-Type": "application/json"},
            method=method,
        )
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(request, timeout=60) as response:
            return json.loads(response.read() or "null")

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
