"""One attempt at a claimed job: keep its lease, and store its result exactly once."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from celery.exceptions import SoftTimeLimitExceeded
from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection, transaction

from ratings.jobs.models import LEASE, Job, Status, next_deadline

logger = logging.getLogger(__name__)


class SupersededError(Exception):
    """The job was cancelled, or another worker has taken it over."""


@contextmanager
def attempting(job: Job) -> Iterator[None]:
    """Renew the lease while the block runs. If the block fails, record why and release the job."""
    stopped = threading.Event()
    threading.Thread(target=_keep_lease, args=(job, stopped), daemon=True).start()
    started = time.monotonic()
    try:
        yield
        logger.info("%r took %.1f s", job, time.monotonic() - started)
    except SoftTimeLimitExceeded:
        logger.error("%r ran out of time on attempt %d", job, job.attempts)
        job.this_attempt().release("It took longer than RECSITE_JOB_SECONDS allows.")
    except Exception as error:
        # A job that was deleted, as by a restore, may fail in any way before it notices.
        if isinstance(error, SupersededError) or not job.this_attempt().exists():
            logger.info("%r was superseded", job)
        else:
            logger.exception("%r failed on attempt %d", job, job.attempts)
            job.this_attempt().release(f"{type(error).__name__}: {error}")
    finally:
        stopped.set()


@contextmanager
def finishing(job: Job) -> Iterator[None]:
    """Mark the job done in the same transaction as the block, which stores its result."""
    with transaction.atomic():
        renew_lease(job, status=Status.DONE, error="")
        yield


def renew_lease(job: Job, **fields: Any) -> None:
    """Extend the lease and update these fields, or raise if the attempt is no longer this one."""
    if not job.this_attempt().update(deadline=next_deadline(), **fields):
        raise SupersededError


def _keep_lease(job: Job, stopped: threading.Event) -> None:
    """Renew the lease until the job ends, or until its time limit, so that a hung job is lost."""
    limit = time.monotonic() + settings.CELERY_TASK_TIME_LIMIT
    while not stopped.wait(LEASE.total_seconds() / 4) and time.monotonic() < limit:
        # The next renewal may get through; if not, the sweep acts.
        with suppress(DatabaseError, SupersededError):
            renew_lease(job)
        connection.close()
