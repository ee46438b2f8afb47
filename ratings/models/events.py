from datetime import UTC, datetime
from typing import Self

from django.db import models
from django.db.models import Case, Q, Value, When
from django.db.models.functions import Coalesce

from ratings.models.catalogue import Item
from ratings.models.opinions import Rater
from ratings.text import MAX_ID_LENGTH

UNDATED = -(10**12)  # stands for no time in an index, where it sorts before every other


class EventType(models.TextChoices):
    VIEW = "view"
    SAVE = "save"
    CART = "cart"
    PURCHASE = "purchase"
    RETURN = "return"


INTEREST = (EventType.VIEW, EventType.SAVE, EventType.CART)


class EventQuerySet(models.QuerySet["Event"]):
    def standing(self) -> Self:
        """What shows someone's interest: all but returns, and what they cancel."""
        return self.filter(is_cancelled=False).exclude(type=EventType.RETURN)

    def trusted(self) -> Self:
        """All but anonymous visitors' interest, which anyone could invent to steer a model."""
        return self.exclude(type__in=INTEREST, rater__in=Rater.objects.visitors())


class Event(models.Model):
    """Something that a rater did with an item, or that a guest did in an order.

    A rater's purchases of an item also show as a `Rating` with no value, unless they have rated it.
    """

    # The indexes below serve look-ups by rater and by item.
    rater = models.ForeignKey(
        Rater, models.CASCADE, null=True, blank=True, related_name="events", db_index=False
    )
    item = models.ForeignKey(Item, models.CASCADE, related_name="events", db_index=False)
    type = models.CharField(max_length=8, choices=EventType)
    timestamp = models.FloatField(null=True, blank=True, help_text="Unix time, in seconds.")
    order = models.CharField(max_length=MAX_ID_LENGTH, blank=True)
    quantity = models.FloatField(null=True, blank=True)
    price = models.FloatField(null=True, blank=True, help_text="Of one unit.")
    list = models.CharField(max_length=MAX_ID_LENGTH, blank=True, help_text="That led to it.")
    is_cancelled = models.BooleanField("cancelled by a return", default=False, editable=False)

    objects = EventQuerySet.as_manager()

    class Meta:
        default_permissions = ()  # those for ratings cover events too
        constraints = [
            models.CheckConstraint(
                name="event_has_rater_or_order", condition=Q(rater__isnull=False) | ~Q(order="")
            ),
            # With an order, an event is the same whatever its time.
            models.UniqueConstraint(
                "item",
                Coalesce("rater", 0, output_field=models.BigIntegerField()),
                "type",
                "order",
                Case(
                    When(order="", timestamp__isnull=False, then="timestamp"),
                    default=Value(UNDATED),
                    output_field=models.FloatField(),
                ),
                name="event_once",
            ),
        ]
        indexes = [
            models.Index(
                "rater",
                "type",
                Coalesce("timestamp", UNDATED, output_field=models.FloatField()),
                name="event_history",
            ),
            models.Index(fields=["timestamp"], condition=Q(type="view"), name="event_old_views"),
            models.Index(fields=["timestamp"], condition=~Q(list=""), name="event_from_list"),
        ]

    def __str__(self) -> str:
        return f"{self.get_type_display()} of {self.item} by {self.rater or 'a guest'}"

    @property
    def happened_at(self) -> datetime | None:
        return None if self.timestamp is None else datetime.fromtimestamp(self.timestamp, UTC)
