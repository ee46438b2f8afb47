import re
import uuid
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple, Self

from django.conf import settings
from django.db import models
from django.db.models import Q

from ratings.models.catalogue import IdentifiedQuerySet, Item
from ratings.models.site import Scale
from ratings.text import MAX_ID_LENGTH

if TYPE_CHECKING:
    from django.contrib.auth.models import User

ACCOUNT_PREFIX = "account-"
VISITOR_PREFIX = "visitor-"
VISITOR_ID = VISITOR_PREFIX + "[0-9a-f]{32}"  # which a browser makes up, and nobody can guess
MIN_SUMMARISED = 5  # a summary of fewer people would show what each of them said


class RaterQuerySet(IdentifiedQuerySet["Rater"]):
    def of(self, account: User) -> Rater:
        """The account's own rater. Its id is random, so no import can collide with it."""
        defaults = {"external_id": f"{ACCOUNT_PREFIX}{uuid.uuid4().hex}"}
        return self.get_or_create(account=account, defaults=defaults)[0]

    def visitors(self) -> Self:
        return self.filter(
            external_id__startswith=VISITOR_PREFIX, external_id__regex=f"^{VISITOR_ID}$"
        )


class Rater(models.Model):
    """Anyone with opinions. Imported and API users have no account."""

    external_id = models.CharField("id", max_length=MAX_ID_LENGTH, unique=True)
    account = models.OneToOneField(
        settings.AUTH_USER_MODEL, on_delete=models.CASCADE, null=True, blank=True
    )

    objects = RaterQuerySet.as_manager()

    class Meta:
        constraints = [models.CheckConstraint(name="rater_has_id", condition=~Q(external_id=""))]

    def __str__(self) -> str:
        return self.external_id

    @property
    def is_made_for_account(self) -> bool:
        return bool(re.fullmatch(ACCOUNT_PREFIX + "[0-9a-f]{32}", self.external_id))


class Tally(NamedTuple):
    bars: list[tuple[float, int]]  # the scale's choices, highest first, and how many are nearest
    peak: int
    total: int
    mean: float
    unvalued: int


class RatingQuerySet(models.QuerySet["Rating"]):
    def valued(self) -> Self:
        return self.filter(value__isnull=False)

    def tally(self, scale: Scale) -> Tally:
        counts = dict(self.values_list("value").annotate(models.Count("pk")))
        unvalued, total = counts.pop(None, 0), sum(counts.values())
        bars = dict.fromkeys(reversed(scale.choices), 0)
        for value, count in counts.items():
            bars[scale.round(value)] += count
        mean = sum(value * count for value, count in counts.items()) / max(total, 1)
        return Tally(list(bars.items()), max(bars.values()), total, mean, unvalued)

    def summarise(self, scale: Scale) -> Tally:
        """Return a public tally, in which fewer than five ratings or purchases show as none."""
        tally = self.tally(scale)
        shown = tally if tally.total >= MIN_SUMMARISED else self.none().tally(scale)
        return shown._replace(unvalued=tally.unvalued if tally.unvalued >= MIN_SUMMARISED else 0)

    def newest_first(self) -> Self:
        return self.order_by(models.F("timestamp").desc(nulls_last=True), "-pk")


class Rating(models.Model):
    """What one rater made of one item. Without a value it stands for their purchases."""

    # The unique constraint's index serves look-ups by rater.
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="ratings", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="ratings")
    value = models.FloatField(null=True, blank=True)
    # A number, not a DateTimeField: millions are read into arrays, where parsing would dominate.
    timestamp = models.FloatField(null=True, blank=True, help_text="Unix time, in seconds.")

    objects = RatingQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(name="rating_once", fields=["rater", "item"])]

    def __str__(self) -> str:
        return f"{self.rater} on {self.item}"

    @property
    def rated_at(self) -> datetime | None:
        return None if self.timestamp is None else datetime.fromtimestamp(self.timestamp, UTC)


class Dismissal(models.Model):
    """Not interested: keeps an item off one rater's lists and says nothing of their taste."""

    rater = models.ForeignKey(Rater, models.CASCADE, related_name="dismissals", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="dismissals")

    class Meta:
        constraints = [models.UniqueConstraint(name="dismissal_once", fields=["rater", "item"])]

    def __str__(self) -> str:
        return f"{self.rater} is not interested in {self.item}"
