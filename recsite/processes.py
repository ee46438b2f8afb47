"""The site's three processes: the web server, a Celery worker, and beat."""

import os
import shlex
import signal
import socket
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

from django.conf import settings
from honcho.manager import Manager

from ratings.errors import InputError
from recsite.celery import prepare_broker

NAMES = ("web", "worker", "beat")
WEB_THREADS = 4
CHECKOUT = str(Path(__file__).parent.parent)


def check_free(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error}. Choose another with --port or PORT=."
        ) from None


def run_all(host: str, port: int) -> int:
    """Until one of them stops, or Ctrl-C."""
    prepare_broker()
    manager = Manager()
    commands = {name: _build_command(name, host, port, processes=1) for name in NAMES}
    # A worker for each queue, so that an upload never waits for a training.
    commands["imports"] = [*commands["worker"], "--queues", "imports"]
    commands["worker"] += ["--queues", "celery"]
    for name, command in commands.items():
        manager.add_process(name, f"exec {shlex.join(command)}", env=_build_environment())
    signal.signal(signal.SIGHUP, lambda *_: manager.terminate())  # the terminal was closed
    manager.loop()
    return manager.returncode or 0


def become(name: str, host: str, port: int, processes: int) -> NoReturn:
    """Replace this process, so that a supervisor's signals reach the real one."""
    env = _build_environment()
    if name == "web" and processes > 1:  # where the processes pool their metrics
        env.setdefault("PROMETHEUS_MULTIPROC_DIR", tempfile.mkdtemp(prefix="recsite-metrics-"))
    prepare_broker()
    os.execve(sys.executable, _build_command(name, host, port, processes), env)


def _build_command(name: str, host: str, port: int, processes: int) -> list[str]:
    """-P and the full paths keep a user's scripts in the current folder from being imported."""
    checkout = shlex.quote(CHECKOUT)
    celery = "celery --quiet --app recsite.celery"
    pool = f"--concurrency {processes}" if settings.REDIS_URL else "--pool solo"
    commands = {
        "web": f"granian {checkout}/recsite/wsgi.py:application --working-dir {checkout}"
        f" --interface wsgi --host {shlex.quote(host)}"
        f" --port {port} --workers {processes} --blocking-threads {WEB_THREADS} --no-ws"
        " --log-level error --workers-kill-timeout 3 --respawn-failed-workers",
        "worker": f"{celery} worker {pool} --without-mingle --without-gossip --without-heartbeat",
        "beat": f"{celery} beat",
    }
    return [sys.executable, "-P", "-m", *shlex.split(commands[name])]


def _build_environment() -> dict[str, str]:
    defaults = {"RECSITE_LOG_LEVEL": "INFO", "PYTHONUNBUFFERED": "1"}
    return {
        **defaults,
        **os.environ,
        "RECSITE_DATA_DIR": str(settings.DATA_DIR),
        "PYTHONPATH": os.pathsep.join(filter(None, [CHECKOUT, os.environ.get("PYTHONPATH")])),
    }
