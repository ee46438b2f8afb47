"""Run the web server, a Celery worker and beat together, until one stops or Ctrl-C."""

import os
import shlex
import signal
import sys
from pathlib import Path

from django.conf import settings
from honcho.manager import Manager

from recsite.celery import app

WEB_THREADS = 4


def run_site(host: str, port: int) -> int:
    with app.connection_for_write() as broker:  # or the processes race to set up a new broker
        app.amqp.queues[app.conf.task_default_queue](broker.default_channel).declare()
    celery = "celery --quiet --app recsite.celery"
    commands = {
        "web": f"granian recsite.wsgi:application --interface wsgi --host {shlex.quote(host)}"
        f" --port {port} --blocking-threads {WEB_THREADS} --no-ws --log-level warning"
        " --workers-kill-timeout 2 --respawn-failed-workers",
        "worker": f"{celery} worker --pool solo --without-mingle --without-gossip",
        "beat": f"{celery} beat",
    }
    checkout = str(Path(__file__).parent.parent)
    env = os.environ | {
        "RECSITE_DATA_DIR": str(settings.DATA_DIR),
        "PYTHONPATH": os.pathsep.join(filter(None, [checkout, os.environ.get("PYTHONPATH")])),
        "PYTHONUNBUFFERED": "1",
        "PYTHONWARNINGS": "ignore:You're running the worker with superuser",
    }
    manager = Manager()
    for name, command in commands.items():
        manager.add_process(name, f"exec {shlex.quote(sys.executable)} -m {command}", env=env)
    signal.signal(signal.SIGHUP, lambda *_: manager.terminate())  # the terminal was closed
    manager.loop()
    return manager.returncode or 0
