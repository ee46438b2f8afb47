"""The entry point of `manage.py` and of the installed `recsite` command."""

import gc
import os
import signal
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import OperationalError

from recsite.celery import prepare_broker
from recsite.operations import data_folder


def main() -> None:
    # Work is shared out in larger pieces than BLAS could, and its idle threads would spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # commands make millions of rows, and few cycles
    signal.signal(signal.SIGTERM, _interrupt)
    command = sys.argv[1] if len(sys.argv) > 1 else None
    try:
        # Settings read the data folder, so it must be chosen and made before Django starts.
        if command == "up" and "--demo" in sys.argv:
            data_folder.switch_to_demo()
        if command in ("migrate", "up") and data_folder.is_needed():
            data_folder.create()
        execute_from_command_line()
        if command == "migrate":
            prepare_broker()
    except (ImproperlyConfigured, PermissionError, FileExistsError, NotADirectoryError) as error:
        sys.exit(f"Recsite cannot start: {error}")
    except OperationalError as error:
        sys.exit(f"Cannot use the database; check DATABASE_URL. {error}")
    except KeyboardInterrupt as stop:
        sys.exit(128 + (stop.args[0] if stop.args else signal.SIGINT))
    except BrokenPipeError:  # as in `recsite recommend --all | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    finally:
        gc.freeze()  # or collecting on the way out takes as long as starting up did


def _interrupt(number: int, frame: object) -> None:
    """Tidy up as after Ctrl-C."""
    raise KeyboardInterrupt(number)
