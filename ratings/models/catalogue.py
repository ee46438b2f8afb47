from collections.abc import Collection, Sequence
from typing import Any, Self

from django.core.validators import (
    MaxLengthValidator,
    MaxValueValidator,
    MinValueValidator,
    RegexValidator,
    URLValidator,
)
from django.db import connection, models
from django.db.models import Q

from ratings.errors import InputError
from ratings.models.attributes import validate_attributes
from ratings.text import MAX_ID_LENGTH, fold

SEARCH_KEY_LENGTH = 500
MAX_SEARCH_WORDS = 10
UPLOAD_PREFIX = "upload-"  # of the id of an item that a person's uploaded history added
MEMBER_PREFIX = "suggested-"  # of one that a member added by hand

validate_web_address = URLValidator(schemes=["http", "https"])
forbid_bar = RegexValidator(r"^[^|]*$", "This cannot contain “|”.")


class CategoryQuerySet(models.QuerySet["Category"]):
    def ids_of(self, names: Collection[str]) -> list[int]:
        """Return the named categories' keys. An unknown name is an error, not an ignored filter."""
        ids = dict(self.filter(name__in=names).values_list("name", "pk")) if names else {}
        if unknown := set(names) - set(ids):
            raise InputError(f"There is no category {min(unknown)!r}.")
        return list(ids.values())


class Category(models.Model):
    name = models.CharField(max_length=200, unique=True, validators=[forbid_bar])

    objects = CategoryQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "categories"
        constraints = [
            models.CheckConstraint(
                name="category_name_is_exportable", condition=~Q(name="") & ~Q(name__contains="|")
            )
        ]

    def __str__(self) -> str:
        return self.name


class IdentifiedQuerySet[ModelT: models.Model](models.QuerySet[ModelT]):
    def keys_of(self, external_ids: Collection[str]) -> dict[str, int]:
        """The database key of each id that exists."""
        return dict(self.filter(external_id__in=external_ids).values_list("external_id", "pk"))


class ItemQuerySet(IdentifiedQuerySet["Item"]):
    def visible(self) -> Self:
        return self.filter(hidden=False)

    def in_order(self, item_ids: Sequence[int]) -> list[Item]:
        """Fetch items for cards, so without descriptions. One that was just deleted drops out."""
        items = self.defer("description").in_bulk(item_ids)
        return [items[item_id] for item_id in item_ids if item_id in items]

    def added_by_uploads(self) -> Self:
        """Items that people's uploaded histories added, and that staff have not described since."""
        added = self.filter(
            external_id__startswith=UPLOAD_PREFIX,
            external_id__regex=f"^{UPLOAD_PREFIX}[0-9a-f]{{16}}$",
        )
        return added.filter(categories=None, description="", url="", image_url="")

    def search(self, text: str) -> Self:
        """Items with every word somewhere in their title, year or creator."""
        if words := fold(text).split()[:MAX_SEARCH_WORDS]:
            return self.filter(*(Q(search_key__contains=word) for word in words))
        return self.filter(title__contains=text.strip().replace("\0", " "))


class Item(models.Model):
    external_id = models.CharField("id", max_length=MAX_ID_LENGTH, unique=True)
    title = models.CharField(max_length=500, blank=True)
    year = models.SmallIntegerField(
        null=True, blank=True, validators=[MinValueValidator(-9999), MaxValueValidator(9999)]
    )
    creator = models.CharField(max_length=500, blank=True)
    description = models.TextField(blank=True, validators=[MaxLengthValidator(100_000)])
    url = models.CharField("URL", max_length=2000, blank=True, validators=[validate_web_address])
    image_url = models.CharField(
        "image URL", max_length=2000, blank=True, validators=[validate_web_address]
    )
    hidden = models.BooleanField(
        default=False,
        help_text="Takes the item off every list. Its ratings still count as evidence.",
    )
    group = models.CharField(
        max_length=200,
        blank=True,
        help_text="The same for the variants of one product, or the volumes of one series.",
    )
    position = models.FloatField(
        null=True,
        blank=True,
        validators=[MinValueValidator(-1_000_000), MaxValueValidator(1_000_000)],
        help_text="Its place in its series. A title such as “Mort (Discworld, #4)” gives both.",
    )
    attributes = models.JSONField(
        default=dict,
        blank=True,
        validators=[validate_attributes],
        help_text='Such as {"price": 12.5, "colour": "green", "tags": ["gift", "kitchen"]}',
    )
    categories = models.ManyToManyField(Category, related_name="items", blank=True)
    search_key = models.CharField(max_length=SEARCH_KEY_LENGTH, editable=False, db_index=True)

    objects = ItemQuerySet.as_manager()

    class Meta:
        constraints = [models.CheckConstraint(name="item_has_id", condition=~Q(external_id=""))]

    def __str__(self) -> str:
        return self.title or self.external_id

    def save(self, **kwargs: Any) -> None:
        self.refresh_search_key()
        if kwargs.get("update_fields"):
            kwargs["update_fields"] = {*kwargs["update_fields"], "search_key"}
        super().save(**kwargs)

    def refresh_search_key(self) -> None:
        self.search_key = fold(f"{self} {self.year or ''} {self.creator}")[:SEARCH_KEY_LENGTH]


def find_unknown_items(external_ids: Collection[str], allow_hidden: bool) -> set[str]:
    """Return the ids that name no item, or a hidden one unless that is allowed.

    It runs under the write lock, where building a queryset would cost more than the query.
    """
    if not external_ids:
        return set()
    marks = ", ".join(["%s"] * len(external_ids))
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT external_id, hidden FROM ratings_item WHERE external_id IN ({marks})",
            [*external_ids],
        )
        known = {id_ for id_, is_hidden in cursor.fetchall() if allow_hidden or not is_hidden}
    return set(external_ids) - known


class Alias(models.Model):
    """An item's id in another catalogue, such as imdb:tt0133093."""

    item = models.ForeignKey(Item, on_delete=models.CASCADE, related_name="aliases")
    name = models.CharField(max_length=MAX_ID_LENGTH, db_index=True, validators=[forbid_bar])

    class Meta:
        verbose_name_plural = "aliases"
        constraints = [models.UniqueConstraint(name="alias_once", fields=["item", "name"])]

    def __str__(self) -> str:
        return self.name


Membership = Item.categories.through


class CategoryEdit(models.Model):
    """Staff put this item in this category, or took it out. Item files leave it so."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    category = models.ForeignKey(Category, models.CASCADE, related_name="+")

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(name="edit_once", fields=["item", "category"])]

    def __str__(self) -> str:
        return f"{self.item} and {self.category}"


class FormerCategory(models.Model):
    """A name that item files may still use, for a category that was renamed, merged or deleted."""

    name = models.CharField(max_length=200, unique=True)
    successor = models.ForeignKey(Category, models.SET_NULL, null=True, related_name="+")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name
