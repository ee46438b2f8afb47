from django.core.validators import MinValueValidator
from django.db import models

from ratings.models import Singleton
from recommender.models.runs import TrainingRun


class PublicationQuerySet(models.QuerySet["Publication"]):
    def release(self) -> None:
        """End a roll-back, so that the newest model serves."""
        self.update(active=TrainingRun.objects.done().first(), pinned=False)


class Publication(Singleton):
    """Which model serves, and how often a new one is trained."""

    active = models.ForeignKey(
        TrainingRun, on_delete=models.SET_NULL, null=True, editable=False, related_name="+"
    )
    pinned = models.BooleanField(default=False, editable=False)  # by a roll-back
    automatic = models.BooleanField("retrain automatically", default=True)
    interval = models.PositiveIntegerField(
        "minutes between runs",
        default=5,
        validators=[MinValueValidator(1)],
        help_text="A run starts only if ratings or the catalogue have changed.",
    )

    objects = PublicationQuerySet.as_manager()

    class Meta:
        verbose_name = verbose_name_plural = "retraining schedule"

    def __str__(self) -> str:
        return "Retraining schedule"
