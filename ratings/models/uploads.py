from datetime import timedelta
from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from ratings.jobs.models import Job, JobQuerySet, Status
from ratings.models.catalogue import Item

if TYPE_CHECKING:
    from django.contrib.auth.models import User

UNCONFIRMED_FOR = timedelta(days=1)  # after which its file is deleted
LINES_APART = 10_000_000  # the lines of a history's second file are numbered from here
CANCELLED = "The import was cancelled."


class UploadQuerySet(JobQuerySet["Upload"]):
    def histories_of(self, account: User) -> Self:
        return self.filter(owner=account, kind=Upload.Kind.HISTORY)

    def unfinished(self) -> Self:
        return self.filter(status__in=[Status.WAITING, Status.RUNNING])

    def cancel(self) -> None:
        """End those that are unfinished. A worker that has one notices at its next turn."""
        received = self.unfinished().exclude(status=Status.RUNNING, attempts=0)
        received.update(status=Status.FAILED, error=CANCELLED, is_confirmed=True)

    def awaiting_answer(self) -> Self:
        """Files that have been checked, and that their owner can still confirm."""
        recent = Q(created_at__gt=timezone.now() - UNCONFIRMED_FOR)
        return self.filter(recent, is_confirmed=False, status__in=[Status.DONE, Status.FAILED])


class Upload(Job):
    """A file sent through the browser, which a worker imports."""

    class Kind(models.TextChoices):
        RATINGS = "ratings", "Ratings or purchases"
        ITEMS = "items", "Items"
        DATASET = "dataset", "A MovieLens zip"
        HISTORY = "history", "A person's history"

    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField("file", max_length=255)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    options = models.JSONField(default=dict)
    is_confirmed = models.BooleanField(default=True)  # until then, the job is a dry run
    plan = models.JSONField(default=dict)  # how the file was read
    created_at = models.DateTimeField("uploaded", auto_now_add=True)
    lines_read = models.PositiveBigIntegerField(default=0)
    report = models.TextField(blank=True)
    rejected = models.PositiveBigIntegerField("rejected rows", default=0)
    rejections = models.JSONField(default=list)  # a header and rows, each led by its cause

    objects = UploadQuerySet.as_manager()

    class Meta:
        verbose_name = "import"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def is_finished(self) -> bool:
        return self.status in (Status.DONE, Status.FAILED)

    @property
    def stage(self) -> str:
        if self.error == CANCELLED:
            return "Cancelled"
        if self.is_confirmed:
            return self.get_status_display()
        if not self.is_finished:
            return "Checking"
        if self.created_at <= timezone.now() - UNCONFIRMED_FOR:
            return "Not imported"
        return "Ready to import" if self.status == Status.DONE else "Needs your answer"


class UploadChunk(models.Model):
    """A piece of an uploaded file. Workers may share no disk with the web server."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="chunks")
    data = models.BinaryField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Part of {self.upload}"


class UploadRow(models.Model):
    """A row of a person's history, with the item that it matched or those that it may mean."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="rows", db_index=False)
    line = models.PositiveIntegerField()
    title = models.CharField(max_length=500)
    year = models.SmallIntegerField(null=True)
    creator = models.CharField(max_length=500)
    aliases = models.JSONField()
    value = models.FloatField(null=True)
    is_saved = models.BooleanField(default=False)  # for later, and so not rated
    scale = models.CharField(max_length=50)  # the service's, which the value is on
    timestamp = models.FloatField(null=True)
    item = models.ForeignKey(Item, models.SET_NULL, null=True, related_name="+")
    candidates = models.JSONField()  # items' keys
    is_settled = models.BooleanField(default=False)  # the person chose the item, or none

    class Meta:
        default_permissions = ()
        ordering = ["line"]
        constraints = [models.UniqueConstraint(name="line_once", fields=["upload", "line"])]

    def __str__(self) -> str:
        return f"{self.title} ({self.year})" if self.year else self.title

    @property
    def problem(self) -> str:
        """Why it was not imported."""
        if self.is_settled:
            return "left out"
        return "the match is not certain" if self.candidates else "no match found"
