from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from ratings.importing.histories.settling import describe_work, settle_row
from ratings.models import Item, UploadRow
from ratings.models.catalogue import MEMBER_PREFIX, UPLOAD_PREFIX
from ratings.text import fold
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
        """Add the item unless the catalogue has it, and import the rows that waited for it."""
        self.state, self.item = self.State.ADDED, self._find_same() or self._add()
        self.save()
        details = {"title": self.title, "creator": self.creator, "year": self.year}
        for row in UploadRow.objects.filter(
            upload__owner=self.account, item=None, is_settled=False, **details
        ):
            settle_row(row, self.item)

    def _find_same(self) -> Item | None:
        """It has this title, and neither its year nor its creator says otherwise."""
        for item in Item.objects.filter(title__iexact=self.title).order_by("pk"):
            pairs = [(item.year, self.year), (fold(item.creator), fold(self.creator))]
            if all(one == other or not one or not other for one, other in pairs):
                return item
        return None

    def _add(self) -> Item:
        record = describe_work(self.title, self.year, self.creator, aliases=[])
        record["external_id"] = record["external_id"].replace(UPLOAD_PREFIX, MEMBER_PREFIX)
        added = Item.objects.filter(external_id=record["external_id"])
        if not added.exists():  # as it would if staff have since given it another title
            store_items([record])
        return added.get()
