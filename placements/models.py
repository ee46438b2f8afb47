import hashlib
import time
from typing import Self

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from ratings.models import Rater, Singleton

DAY = 86_400


class Kind(models.TextChoices):
    RECOMMENDATIONS = "recommendations", "For the person"
    SIMILAR = "similar", "Similar to an item"
    TOGETHER = "together", "Bought together with some items"
    TRENDING = "trending", "Trending"
    POPULAR = "popular", "Bestsellers"


class Goal(models.TextChoices):
    PURCHASES = "purchases"
    REVENUE = "revenue"
    LIKES = "likes"
    CLICKS = "clicks"


# The placements of the site's own pages.
TOP_PICKS, CATEGORY_SHELF, NEW_SHELF = "home: top picks", "home: categories", "home: new items"
SERIES_SHELF, TRENDING_SHELF = "home: next in a series", "home: trending"
MORE_LIKE_THIS = "item page: more like this"
SHELVES = {
    TOP_PICKS: Kind.RECOMMENDATIONS,
    SERIES_SHELF: Kind.RECOMMENDATIONS,
    TRENDING_SHELF: Kind.TRENDING,
    CATEGORY_SHELF: Kind.RECOMMENDATIONS,
    NEW_SHELF: Kind.RECOMMENDATIONS,
    MORE_LIKE_THIS: Kind.SIMILAR,
}


def keep_since() -> float:
    """Return the time before which lists are not kept. Their clicks are views, and go then too."""
    return time.time() - settings.RECSITE_VIEW_DAYS * DAY


class Placement(models.Model):
    """A kind of list and its rules, under a name by which clients ask for it."""

    name = models.CharField(max_length=100, unique=True, help_text="Such as “product page”.")
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.RECOMMENDATIONS)
    rules = models.TextField(
        blank=True, help_text="One a line, as in the API: limit=4, where=price<20, promote=Sale:2"
    )
    rotate_after = models.PositiveSmallIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(100)],
        help_text="An item gives way once a person has ignored it this many times in two weeks.",
    )
    held_back_percent = models.PositiveSmallIntegerField(
        "hold back",
        default=0,
        validators=[MaxValueValidator(90)],
        help_text="The percentage of people who get the other list. 0 stops the experiment.",
    )
    held_back_kind = models.CharField(
        "other kind", max_length=20, choices=Kind, default=Kind.POPULAR
    )
    held_back_rules = models.TextField("other rules", blank=True, help_text="If not the same.")
    goal = models.CharField(max_length=20, choices=Goal, default=Goal.PURCHASES)
    started_at = models.FloatField(null=True, editable=False)  # of the experiment, as Unix time
    result = models.JSONField(default=dict, editable=False)  # its two samples, as last counted
    counters = models.JSONField(default=dict, editable=False)  # how far its totals have ever risen

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def is_experimenting(self) -> bool:
        """An experiment ends when its first lists are no longer kept."""
        return bool(self.held_back_percent and self.started_at and self.started_at > keep_since())

    def holds_back(self, user: str | None) -> bool:
        """The same for a user throughout an experiment, and independent between experiments."""
        if not user or not self.is_experimenting:
            return False
        digest = hashlib.sha256(f"{self.pk} {self.started_at!r} {user}".encode()).digest()
        return int.from_bytes(digest) % 100 < self.held_back_percent


class ServedListQuerySet(models.QuerySet["ServedList"]):
    def since(self, moment: float) -> Self:
        return self.filter(timestamp__gte=moment)


class ServedList(models.Model):
    """One list that was shown. Events refer to it by its id."""

    id = models.CharField(primary_key=True, max_length=32)
    placement = models.ForeignKey(Placement, models.CASCADE, related_name="lists", db_index=False)
    rater = models.ForeignKey(
        Rater, models.CASCADE, null=True, related_name="lists", db_index=False
    )
    timestamp = models.FloatField(db_index=True)
    item_ids = models.JSONField()
    is_first_page = models.BooleanField()
    is_held_back = models.BooleanField()

    objects = ServedListQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["rater", "placement", "timestamp"], name="list_history")]

    def __str__(self) -> str:
        return self.id


class DailyTotal(models.Model):
    """What came of the lists that a placement served on one day, in UTC."""

    placement = models.ForeignKey(Placement, models.CASCADE, related_name="totals", db_index=False)
    day = models.DateField()
    lists = models.PositiveBigIntegerField(default=0)
    clicked_lists = models.PositiveBigIntegerField(default=0)
    clicks = models.PositiveBigIntegerField(default=0)
    purchases = models.PositiveBigIntegerField(default=0)
    revenue = models.FloatField(default=0)
    likes = models.PositiveBigIntegerField(default=0)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(name="total_once", fields=["placement", "day"])]

    def __str__(self) -> str:
        return f"{self.placement} on {self.day}"

    @property
    def click_rate(self) -> float:
        """The share of lists in which something was clicked."""
        return self.clicked_lists / self.lists if self.lists else 0


class LastCount(Singleton):
    """When the totals and the experiments were last brought up to date, and how long that took."""

    timestamp = models.FloatField(default=0)
    seconds = models.FloatField(default=0)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"The count at {self.timestamp:.0f}"


class LastErasure(Singleton):
    """When a rater was last erased. A list from before then may be theirs, so it creates none."""

    timestamp = models.FloatField(default=0)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"The erasure at {self.timestamp:.0f}"
