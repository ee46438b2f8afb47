from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from ratings.importing.histories.settling import describe_work
from ratings.models import Item
from ratings.models.catalogue import MEMBER_PREFIX, UPLOAD_PREFIX
from ratings.writing.catalogue import store_items
from ratings.writing.transactions import changing


class Suggestion(models.Model):
    """An item that a member would like the catalogue to have."""

    class State(models.TextChoices):
        WAITING = "waiting"
        ADDED = "added"
        DECLINED = "declined"

    title = models.CharField(max_length=500)
    creator = models.CharField(max_length=500, blank=True)
    year = models.SmallIntegerField(
        null=True, blank=True, validators=[MinValueValidator(-9999), MaxValueValidator(9999)]
    )
    account = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", editable=False
    )
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, editable=False)
    item = models.ForeignKey(Item, models.SET_NULL, null=True, related_name="+", editable=False)
    created_at = models.DateTimeField("suggested", auto_now_add=True)

    class Meta:
        verbose_name = "suggested item"
        default_permissions = ()  # adding items covers it
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.title

    @changing()
    def approve(self) -> None:
        """Add the item. Its id follows from its details, so two suggestions of it add it once."""
        record = describe_work(self.title, self.year, self.creator, aliases=[])
        record["external_id"] = record["external_id"].replace(UPLOAD_PREFIX, MEMBER_PREFIX)
        added = Item.objects.filter(external_id=record["external_id"])
        if not added.exists():
            store_items([record])
        self.state, self.item = self.State.ADDED, added.get()
        self.save()
