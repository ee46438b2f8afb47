"""The one way in which items and categories change in bulk, for the API, admin and importers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from ratings.errors import InputError
from ratings.models import Alias, Category, Item
from ratings.models.attributes import merge_attributes, write_attributes
from ratings.text import check_id
from ratings.writing.bulk import batched, create_missing
from ratings.writing.counts import Counts
from ratings.writing.transactions import changing

# "external_id", and any of FIELDS, "attributes", "categories" and "aliases". What is omitted stays
# as it is, and so does an attribute that is not named.
ItemRecord = dict[str, Any]

FIELDS = [
    "title",
    "year",
    "creator",
    "description",
    "url",
    "image_url",
    "hidden",
    "group",
    "position",
]
BATCH_ITEMS = 900
Membership = Item.categories.through


@cache
def find_validators(key: str) -> list[Any]:
    """Return the rules for a record's value, or for each name in one of its lists.

    They are those of the models' fields, so files, the API and the admin all apply the same.
    """
    lists: dict[str, Any] = {"categories": Category, "aliases": Alias}
    field: Any = lists[key]._meta.get_field("name") if key in lists else Item._meta.get_field(key)
    return list(field.validators)


def check_item(record: ItemRecord) -> ItemRecord:
    check_id(record["external_id"], "item")
    for key, given in record.items():
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, str) and "\0" in value:
                raise InputError(f"{key}: contains a NUL character")
            try:
                for validate in find_validators(key) if value else ():
                    validate(value)
            except ValidationError as error:
                raise InputError(f"{key}: {' '.join(error.messages)}") from None
    return record


@changing()
def store_items(records: Iterable[ItemRecord]) -> Counts:
    """Create or update items from validated records, all or none."""
    counts = Counts()
    for batch in batched(records, BATCH_ITEMS):
        wanted: dict[str, ItemRecord] = defaultdict(dict)
        for record in batch:
            joined = wanted[record["external_id"]]
            attributes = joined.get("attributes", {}) | record.get("attributes", {})
            joined.update(record, attributes=attributes)
        created, changed = _store_batch(wanted)
        counts.created += len(created)
        counts.updated += len(changed - created)
        counts.unchanged += len(batch) - len(changed | created)
    return counts


@changing()
def delete_from_catalogue(rows: QuerySet[Item] | QuerySet[Category]) -> None:
    rows.delete()


@changing()
def set_hidden(items: QuerySet[Item], hidden: bool) -> int:
    return items.exclude(hidden=hidden).update(hidden=hidden)


@changing()
def assign(category: Category, item_ids: Iterable[int]) -> None:
    rows = [Membership(category_id=category.pk, item_id=item_id) for item_id in item_ids]
    Membership.objects.bulk_create(rows, batch_size=5000, ignore_conflicts=True)


@changing()
def unassign(category: Category, items: QuerySet[Item]) -> None:
    Membership.objects.filter(category=category, item__in=items.values("pk")).delete()


@changing()
def rename_category(category: Category, name: str) -> None:
    Category.objects.filter(pk=category.pk).exclude(name=name).update(name=name)


@changing()
def merge_categories(categories: Sequence[Category], into: Category) -> None:
    others = [category.pk for category in categories if category != into]
    assign(into, Membership.objects.filter(category__in=others).values_list("item_id", flat=True))
    delete_from_catalogue(Category.objects.filter(pk__in=others))


def _store_batch(wanted: Mapping[str, ItemRecord]) -> tuple[set[int], set[int]]:
    """Return the keys of the items that were created, and of those that changed."""
    items = Item.objects.in_bulk(wanted, field_name="external_id")
    known = set(items)
    dirty = []
    for external_id, record in wanted.items():
        item = items.setdefault(external_id, Item(external_id=external_id))
        values = _list_changes(item, record)
        if values or item.pk is None:
            vars(item).update(values)  # keeping its pk, so the upsert uses up no new one
            item.refresh_search_key()
            dirty.append(item)
    Item.objects.bulk_create(
        dirty,
        update_conflicts=True,
        unique_fields=["external_id"],
        update_fields=[*FIELDS, "attributes", "search_key"],
    )

    def lists_of(key: str) -> dict[int, list[str]]:
        return {items[id_].pk: record[key] for id_, record in wanted.items() if key in record}

    changed = {item.pk for item in dirty}
    changed |= _replace_links(Membership, "category_id", _to_category_ids(lists_of("categories")))
    changed |= _replace_links(Alias, "name", lists_of("aliases"))
    return {item.pk for item in dirty if item.external_id not in known}, changed


def _list_changes(item: Item, record: ItemRecord) -> dict[str, Any]:
    given = {name: record[name] for name in FIELDS if name in record}
    changes = {name: value for name, value in given.items() if value != getattr(item, name)}
    attributes = merge_attributes(item.attributes, record["attributes"])
    if write_attributes(attributes) != write_attributes(item.attributes):  # in Python, True == 1
        changes["attributes"] = attributes
        if item.attributes:  # with the new ones, they may pass a limit
            check_item({"external_id": item.external_id, "attributes": attributes})
    return changes


def _to_category_ids(names_by_item: Mapping[int, list[str]]) -> dict[int, list[int]]:
    names = {name for names in names_by_item.values() for name in names}
    create_missing(Category, "name", list(names))
    categories = Category.objects.in_bulk(names, field_name="name")
    return {
        item_id: [categories[name].pk for name in names] for item_id, names in names_by_item.items()
    }


def _replace_links(model: Any, column: str, wanted: Mapping[int, list[Any]]) -> set[int]:
    """Make each item's rows of the model hold just these values; return the items that changed."""
    rows = model.objects.filter(item_id__in=wanted).values_list("item_id", column, "pk")
    stored = {(item_id, value): pk for item_id, value, pk in rows}
    pairs = {(item_id, value) for item_id, values in wanted.items() for value in values}
    model.objects.filter(pk__in=[stored[pair] for pair in stored.keys() - pairs]).delete()
    model.objects.bulk_create(
        [model(item_id=id_, **{column: value}) for id_, value in sorted(pairs - stored.keys())],
        ignore_conflicts=True,
    )
    return {item_id for item_id, _ in pairs ^ stored.keys()}
