"""The site's three processes: the web server, a Celery worker, and beat."""

import os
import shlex
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from django.conf import settings
from django.db import connection
from honcho.manager import Manager

from ratings.errors import InputError
from recsite.celery import prepare_broker

NAMES = ("web", "worker", "beat")
CHECKOUT = str(Path(__file__).parents[2])


def find_free_address(host: str, port: int) -> str:
    """Return the IP address to listen on. A name such as localhost gives its first, IPv4 first."""
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
        socket.create_server((address[0], port), family=family).close()
    except (OSError, OverflowError, UnicodeError) as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error}. Choose another --host, --port or PORT=."
        ) from None
    return str(address[0])


def run_all(host: str, port: int, web_processes: int) -> int:
    """Run every process until one stops, or until Ctrl-C. Return the exit status."""
    prepare_broker()
    manager = Manager()
    # honcho would signal each whole group, and Celery would report its pool's process as lost.
    manager._procmgr.terminate = _terminate
    counts = dict.fromkeys(NAMES, 1) | {"web": web_processes}
    commands = {name: _build_command(name, host, port, count) for name, count in counts.items()}
    # A worker for each queue, so that an upload never waits for a training.
    commands["imports"] = [*commands["worker"], "--queues", "imports"]
    commands["worker"] += ["--queues", "celery"]
    for name, command in commands.items():
        manager.add_process(name, f"exec {shlex.join(command)}", env=_build_environment())
    signal.signal(signal.SIGHUP, lambda *_: manager.terminate())  # the terminal was closed
    manager.loop()
    return manager.returncode or 0


def _terminate(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGTERM)


def exec_process(name: str, host: str, port: int, processes: int) -> NoReturn:
    """Replace this process with the named one, so that a supervisor's signals reach it."""
    prepare_broker()
    os.execve(sys.executable, _build_command(name, host, port, processes), _build_environment())


def _build_command(name: str, host: str, port: int, processes: int) -> list[str]:
    """Return a process's command. -P keeps scripts in the current folder from being imported."""
    checkout = shlex.quote(CHECKOUT)
    celery = "celery --quiet --app recsite.celery"
    server = "recsite.operations.webserver" if processes > 1 else "granian"
    # A write that waits for SQLite's lock keeps its thread, and must leave others for readers.
    # With PostgreSQL each thread keeps a connection, of which a server allows about a hundred.
    threads = 32 if connection.vendor == "sqlite" else 8
    commands = {
        "web": f"{server} {checkout}/recsite/wsgi.py:application --working-dir {checkout}"
        f" --interface wsgi --host {shlex.quote(host)}"
        f" --port {port} --workers {processes} --blocking-threads {threads} --no-ws"
        " --log-level error --workers-kill-timeout 3 --respawn-failed-workers",
        "worker": f"{celery} worker --concurrency {processes}"
        " --without-mingle --without-gossip --without-heartbeat",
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
