from datetime import datetime, timedelta
from typing import Self

from django.db import models
from django.db.models import F
from django.utils import timezone

LEASE = timedelta(seconds=30)
MAX_ATTEMPTS = 3


def next_deadline() -> datetime:
    return timezone.now() + LEASE


class Status(models.TextChoices):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class JobQuerySet[JobT: Job](models.QuerySet[JobT]):
    def ready(self) -> Self:
        """Jobs that a worker may start now."""
        return self.filter(status=Status.WAITING)

    def claim(self, job_id: int) -> JobT | None:
        """Take the job for one attempt, or return None if it is not there to be taken."""
        job = self.ready().filter(pk=job_id).first()
        if job and self.filter(pk=job_id, status=Status.WAITING, attempts=job.attempts).update(
            status=Status.RUNNING, attempts=F("attempts") + 1, deadline=next_deadline()
        ):
            job.status, job.attempts = Status.RUNNING, job.attempts + 1
            return job
        return None

    def release(self, error: str) -> None:
        """End the current attempt of each running job: wait for another, or give up."""
        running = self.filter(status=Status.RUNNING)
        running.filter(attempts__gte=MAX_ATTEMPTS).update(status=Status.FAILED, error=error)
        running.update(status=Status.WAITING, error=error)

    def sweep(self) -> list[int]:
        """Return the jobs to prompt again, because their worker or their message was lost."""
        overdue = self.filter(deadline__lt=timezone.now())
        overdue.release("The worker stopped while doing this.")
        job_ids = list(overdue.ready().values_list("pk", flat=True))
        self.filter(pk__in=job_ids).update(deadline=next_deadline())
        return job_ids


class Job(models.Model):
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    attempts = models.PositiveSmallIntegerField(default=0)
    # While running, the end of the worker's lease; while waiting, when to prompt again.
    deadline = models.DateTimeField(default=next_deadline)
    error = models.TextField(blank=True)

    class Meta:
        abstract = True

    def this_attempt(self) -> JobQuerySet[Self]:
        """The job's own row, for as long as no later attempt has taken it over."""
        rows: JobQuerySet[Self] = JobQuerySet(type(self))
        return rows.filter(pk=self.pk, status=Status.RUNNING, attempts=self.attempts)
