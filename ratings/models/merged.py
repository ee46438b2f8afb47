from typing import Self

from django.db import models

from ratings.models.catalogue import Item
from ratings.models.opinions import Rater
from ratings.text import MAX_ID_LENGTH


class FormerIdQuerySet(models.QuerySet["FormerId"]):
    def of_items(self) -> dict[str, str]:
        """Return the id that each former one leads to. One that is in use again leads nowhere."""
        return self._unused(Item)._lead_to("item")

    def of_raters(self) -> dict[str, str]:
        return self._unused(Rater)._lead_to("rater")

    def _unused(self, model: type[Item | Rater]) -> Self:
        return self.exclude(name__in=model.objects.values("external_id"))

    def _lead_to(self, field: str) -> dict[str, str]:
        rows = self.filter(**{f"{field}__isnull": False}).order_by("pk")
        return dict(rows.values_list("name", f"{field}__external_id"))


class FormerId(models.Model):
    """The id of an item or a rater that was merged into this one. Files may still use it."""

    name = models.CharField(max_length=MAX_ID_LENGTH, db_index=True)
    item = models.ForeignKey(Item, models.CASCADE, null=True, related_name="former_ids")
    rater = models.ForeignKey(Rater, models.CASCADE, null=True, related_name="former_ids")

    objects = FormerIdQuerySet.as_manager()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name
