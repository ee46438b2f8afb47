import uuid
from collections.abc import Sequence
from typing import Self

from django.db import models
from django.db.models import Exists, OuterRef, Q

from ratings.jobs.models import Job, JobQuerySet, Status
from ratings.models import Category


class TrainingRunQuerySet(models.QuerySet["TrainingRun"]):
    def running(self) -> Self:
        return self.filter(status=Status.RUNNING)

    def done(self) -> Self:
        return self.filter(status=Status.DONE)


class TrainingRun(models.Model):
    """One training. Once done, it is an immutable model version with the same number."""

    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING)
    engine = models.CharField(max_length=20)
    started_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True)
    # Unlike the number, this is never used again after a restore, so it can key a cache.
    token = models.CharField(max_length=36, default=uuid.uuid4, editable=False)
    revision = models.CharField(max_length=40, blank=True, help_text="Of the data that it read.")
    rating_count = models.PositiveIntegerField("ratings", default=0)
    settings = models.JSONField(default=dict, blank=True)
    blend = models.JSONField(default=dict, blank=True, help_text="The weight of each feature.")
    tuned_on = models.JSONField(default=list, blank=True, help_text="How much data chose them.")
    sizes = models.JSONField(default=list, blank=True, help_text="How much data it read.")
    embeddings = models.TextField(blank=True, help_text="The sentence model, if any.")
    attributes = models.CharField(
        max_length=64, blank=True, help_text="A hash of items' text ones."
    )
    # Each of these is the run itself, or an earlier one whose work still holds.
    validated_in = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    compared_in = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        verbose_name="items compared in",
    )
    validation_users = models.PositiveIntegerField(default=0)
    validated_from = models.DateTimeField(null=True, blank=True, help_text="The calendar cut.")
    ndcg = models.FloatField("NDCG@10", null=True, blank=True)
    popularity_ndcg = models.FloatField("popularity's NDCG@10", null=True, blank=True)
    trusted = models.BooleanField(default=True, help_text="If not, popularity ranks instead.")

    objects = TrainingRunQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                name="one_run_at_a_time", fields=["status"], condition=Q(status=Status.RUNNING)
            )
        ]

    def __str__(self) -> str:
        return f"Model {self.pk}" if self.status == Status.DONE else f"Run {self.pk}"

    def describe_quality(self) -> str:
        if self.ndcg is None:
            return "Too few raters have likes to validate on, so default settings apply."
        rows, baseline = f"held-out ratings of {self.validation_users:,} raters", "popularity"
        if self.validated_from:
            rows = (
                f"the new items that {self.validation_users:,} raters went on to like or buy from "
                f"{self.validated_from:%Y-%m-%d}, with a model that knew nothing later"
            )
            baseline = "recent popularity"
        overruled = "" if self.trusted else " That is clearly worse, so popularity ranks instead."
        return (
            f"On {rows}, NDCG@10 is {self.ndcg:.3f}"
            f" against {baseline}'s {self.popularity_ndcg:.3f}.{overruled}"
        )

    @property
    def progress(self) -> float:
        if self.status == Status.DONE:
            return 1.0
        statuses = list(self.steps.values_list("status", flat=True))
        return statuses.count(Status.DONE) / max(len(statuses), 1)


class StepQuerySet(JobQuerySet["Step"]):
    def ready(self) -> Self:
        """A step waits for every step of an earlier stage, and only while its run goes on."""
        earlier = Step.objects.filter(run=OuterRef("run"), stage__lt=OuterRef("stage"))
        unfinished = Exists(earlier.exclude(status=Status.DONE))
        return super().ready().filter(~unfinished, run__status=Status.RUNNING)


class Step(Job):
    """One Celery task's share of a run."""

    class Kind(models.TextChoices):
        EXPORT = "export", "Export the ratings"
        CONTENT = "content", "Compare the items"
        TUNE = "tune", "Validate and tune"
        STARS = "stars", "Learn to predict ratings"
        LEARN = "learn", "Learn networks"
        PUBLISH = "publish", "Publish"

    STAGES = {
        Kind.EXPORT: 1,
        Kind.CONTENT: 2,
        Kind.TUNE: 3,
        Kind.STARS: 4,
        Kind.LEARN: 4,
        Kind.PUBLISH: 5,
    }

    run = models.ForeignKey(TrainingRun, on_delete=models.CASCADE, related_name="steps")
    kind = models.CharField(max_length=10, choices=Kind)
    stage = models.PositiveSmallIntegerField()
    label = models.CharField(max_length=300)
    groups = models.JSONField(default=list, help_text="The positions of the networks to learn.")

    objects = StepQuerySet.as_manager()

    class Meta:
        ordering = ["stage", "pk"]

    def __str__(self) -> str:
        return self.label

    @classmethod
    def plan(
        cls, run: TrainingRun, kind: Kind, label: str = "", groups: Sequence[int] = ()
    ) -> Self:
        label = label or kind.label
        return cls(run=run, kind=kind, stage=cls.STAGES[kind], label=label, groups=list(groups))


class StoredNetwork(models.Model):
    """The description of one group's network. Its arrays are in the run's chunks."""

    run = models.ForeignKey(TrainingRun, on_delete=models.CASCADE, related_name="networks")
    position = models.PositiveIntegerField(help_text="Its bit in the mapping table.")
    name = models.CharField(max_length=250)
    # No constraint, so that deleting a category can neither break a run nor alter a version.
    category = models.ForeignKey(
        Category, models.DO_NOTHING, null=True, db_constraint=False, related_name="networks"
    )
    member_count = models.PositiveIntegerField("items")
    typical_items = models.TextField(blank=True)
    edge_count = models.PositiveIntegerField("edges", default=0)

    class Meta:
        verbose_name = "network"
        ordering = ["-run_id", "position"]
        constraints = [models.UniqueConstraint(name="network_once", fields=["run", "position"])]

    def __str__(self) -> str:
        return self.name


class Chunk(models.Model):
    """A piece of a stored bundle of arrays. Workers share nothing but the database."""

    run = models.ForeignKey(TrainingRun, on_delete=models.CASCADE, related_name="chunks")
    bundle = models.CharField(max_length=30)
    position = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="chunk_once", fields=["run", "bundle", "position"])
        ]

    def __str__(self) -> str:
        return f"{self.bundle} of run {self.run_id}, part {self.position}"
