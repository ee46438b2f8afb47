"""One attempt at a claimed job: keep its lease, and store its result exactly once."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import Error as DatabaseError
from django.db import connection, transaction

from jobs.models import LEASE, Job, Status, next_deadline

logger = logging.getLogger(__name__)


class SupersededError(Exception):
    """The job was cancelled, or another worker has taken it over."""


@contextmanager
def attempting(job: Job) -> Iterator[None]:
    """Renew the lease while the block runs. If the block fails, record why and release the job."""
    stopped = threading.Event()
    threading.Thread(target=_renew_lease, args=(job, stopped), daemon=True).start()
    started = time.monotonic()
    try:
        yield
        logger.info("%r took %.1f s", job, time.monotonic() - started)
    except SupersededError:
        logger.info("%r was superseded", job)
    except Exception as error:
        logger.exception("%r failed on attempt %d", job, job.attempts)
        job.this_attempt().release(f"{type(error).__name__}: {error}")
    finally:
        stopped.set()


@contextmanager
def finishing(job: Job) -> Iterator[None]:
    """Mark the job done in the same transaction as the block, which stores its result."""
    with transaction.atomic():
        if not job.this_attempt().update(status=Status.DONE, error=""):
            raise SupersededError
        yield


def _renew_lease(job: Job, stopped: threading.Event) -> None:
    while not stopped.wait(LEASE.total_seconds() / 4):
        with suppress(DatabaseError):  # the next renewal may get through; if not, the sweep acts
            job.this_attempt().update(deadline=next_deadline())
        connection.close()
