from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.db import models

from ratings.jobs.models import Job, JobQuerySet, Status

if TYPE_CHECKING:
    from django.contrib.auth.models import User


class UploadQuerySet(JobQuerySet["Upload"]):
    def histories_of(self, account: "User") -> Self:
        return self.filter(owner=account, kind=Upload.Kind.HISTORY)

    def unfinished(self) -> Self:
        return self.filter(status__in=[Status.WAITING, Status.RUNNING])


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
    created_at = models.DateTimeField("uploaded", auto_now_add=True)
    lines_read = models.PositiveBigIntegerField(default=0)
    report = models.TextField(blank=True)
    rejected = models.PositiveBigIntegerField("rejected rows", default=0)
    rejections = models.JSONField(default=list)  # of [file, line, cause, text]

    objects = UploadQuerySet.as_manager()

    class Meta:
        verbose_name = "import"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def is_finished(self) -> bool:
        return self.status in (Status.DONE, Status.FAILED)


class UploadChunk(models.Model):
    """A piece of an uploaded file. Workers may share no disk with the web server."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="chunks")
    data = models.BinaryField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Part of {self.upload}"
