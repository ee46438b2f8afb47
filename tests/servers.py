"""Private PostgreSQL and Redis servers, which a test may stop and start."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.sites import free_port, wait_for


class Postgres:
    def __init__(self):
        found = shutil.which("initdb") or max(
            Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
        )
        if not found:
            pytest.skip("PostgreSQL is not installed")
        self.programs, self.folder, port = (
            Path(found).resolve().parent,
            tempfile.mkdtemp(),
            free_port(),
        )
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        self.options = f"-p {port} -k {self.folder}"
        self.url = f"postgres://recsite@127.0.0.1:{port}/postgres"
        self._run("initdb", "--auth=trust", "--username=recsite", "--encoding=UTF8", "--no-sync")
        self.start()

    def _run(self, program, *args):
        command = [self.programs / program, "-D", self.folder, *args]
        subprocess.run(command, user=self.user, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self._run("pg_ctl", "start", "-l", f"{self.folder}/log", "-o", self.options)

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def close(self):
        if Path(self.folder, "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)


class Redis:
    def __init__(self, tls=None):
        """`tls` is the paths of a certificate and its key."""
        if not shutil.which("redis-server"):
            pytest.skip("Redis is not installed")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.options = ["--port", str(self.port)]
        if tls:
            self.options = ["--port", "0", "--tls-port", str(self.port), "--tls-auth-clients", "no"]
            self.options += ["--tls-cert-file", tls[0], "--tls-key-file", tls[1]]
        self.start()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--save", "", *self.options]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_for(lambda: socket.create_connection(("127.0.0.1", self.port))).close()

    def close(self):
        self.process.kill()
        self.process.wait()


def make_certificate(folder):
    """Return the paths of a certificate for localhost that nobody else has signed, and its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    request += ["-addext", "subjectAltName=DNS:localhost", "-keyout", key, "-out", certificate]
    subprocess.run(request, check=True, capture_output=True)
    return certificate, key
