"""The one way in which items change in bulk, for the API, admin and importers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import batched
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxLengthValidator
from django.db.models import QuerySet

from ratings.errors import InputError
from ratings.models import Alias, Category, Item, Membership
from ratings.models.attributes import Attributes, merge_attributes, write_attributes
from ratings.text import check_id
from ratings.writing.categories import Edits, resolve_categories
from ratings.writing.counts import Counts
from ratings.writing.transactions import EditedItems, changing, editing_items

# "external_id", and any of FIELDS, "attributes", "categories", "aliases" and "more_aliases", which
# only adds. What is omitted stays as it is, and so does an attribute that is not named.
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
STOCK_FIELDS = {"attributes", "hidden", "url", "image_url"}
BATCH_ITEMS = 900


@cache
def find_validators(key: str) -> list[Any]:
    """Return the rules for a record's value, or for each name in one of its lists.

    They are those of the models' fields, so files, the API and the admin all apply the same.
    """
    lists: dict[str, Any] = {"categories": Category, "aliases": Alias}
    field: Any = lists[key]._meta.get_field("name") if key in lists else Item._meta.get_field(key)
    return list(field.validators)


@cache
def find_limit(key: str) -> int:
    """Return how many characters a record's text may have."""
    return min(v.limit_value for v in find_validators(key) if isinstance(v, MaxLengthValidator))


def check_item(record: ItemRecord) -> ItemRecord:
    check_id(record["external_id"], "item")
    for key, given in record.items():
        check_value(key, given)
    return record


def check_value[T](key: str, given: T) -> T:
    for value in given if isinstance(given, list) else [given]:
        if isinstance(value, str) and "\0" in value:
            raise InputError(f"{key}: contains a NUL character")
        try:
            for validate in find_validators(key) if value else ():
                validate(value)
        except ValidationError as error:
            raise InputError(f"{key}: {' '.join(error.messages)}") from None
    return given


@changing()
def store_items(records: Iterable[ItemRecord], edits: Edits = "ignore") -> Counts:
    """Create or update items from validated records, all or none.

    `edits` says what becomes of staff's work on the categories that the records give.
    """
    counts = Counts()
    for batch in batched(records, BATCH_ITEMS):
        wanted: dict[str, ItemRecord] = defaultdict(dict)
        for record in batch:
            joined = wanted[record["external_id"]]
            attributes = joined.get("attributes", {}) | record.get("attributes", {})
            joined.update(record, attributes=attributes)
        with editing_items() as edited:
            counts += _store_batch(wanted, edits, edited)
        counts.unchanged += len(batch) - len(wanted)
    return counts


def delete_items(items: QuerySet[Item]) -> None:
    with editing_items() as edited:
        edited.described.update(items.values_list("pk", flat=True))
        items.delete()


def set_hidden(items: QuerySet[Item], hidden: bool) -> None:
    with editing_items() as edited:
        edited.restocked.update(items.exclude(hidden=hidden).values_list("pk", flat=True))
        items.exclude(hidden=hidden).update(hidden=hidden)


def is_restocking(changes: Mapping[str, Any], attributes: Attributes) -> bool:
    """Whether an item's new values are such as change all day, and so call for no retraining.

    A first value for a text attribute does call for it. A later one, such as "sold out", waits.
    """
    added = (v for name, v in changes.get("attributes", {}).items() if name not in attributes)
    return changes.keys() <= STOCK_FIELDS and not any(isinstance(v, str | list) for v in added)


def _store_batch(wanted: Mapping[str, ItemRecord], edits: Edits, edited: EditedItems) -> Counts:
    items = Item.objects.in_bulk(wanted, field_name="external_id")
    changes: dict[int, set[str]] = {item.pk: set() for item in items.values()}  # of known items
    dirty, described = [], []
    for external_id, record in wanted.items():
        item = items.setdefault(external_id, Item(external_id=external_id))
        values = _list_changes(item, record)
        if values or item.pk is None:
            changes.get(item.pk, set()).update(values)
            if not is_restocking(values, item.attributes):
                described.append(item)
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

    category_ids, kept_edits = resolve_categories(lists_of("categories"), edits)
    relinked = {
        "categories": _link(Membership, "category_id", category_ids),
        "aliases": _link(Alias, "name", lists_of("aliases"))
        | _link(Alias, "name", lists_of("more_aliases"), replace=False),
    }
    edited.restocked.update(item.pk for item in dirty)
    edited.described.update({item.pk for item in dirty} - changes.keys(), relinked["categories"])
    edited.described.update(item.pk for item in described)
    for name, keys in relinked.items():
        for key in keys & changes.keys():
            changes[key].add(name)
    updated = sum(map(bool, changes.values()))
    counts = Counts(len(wanted) - len(changes), updated, len(changes) - updated)
    counts.changed_fields = Counter(name for names in changes.values() for name in sorted(names))
    counts.kept_edits = kept_edits
    return counts


def _list_changes(item: Item, record: ItemRecord) -> dict[str, Any]:
    given = {name: record[name] for name in FIELDS if name in record}
    changes = {name: value for name, value in given.items() if value != getattr(item, name)}
    attributes = merge_attributes(item.attributes, record["attributes"])
    if write_attributes(attributes) != write_attributes(item.attributes):  # in Python, True == 1
        changes["attributes"] = attributes
        if item.attributes:  # with the new ones, they may pass a limit
            check_item({"external_id": item.external_id, "attributes": attributes})
    return changes


def _link(
    model: Any, column: str, wanted: Mapping[int, Iterable[Any]], replace: bool = True
) -> set[int]:
    """Give each item rows of the model with these values; return the items that changed."""
    rows = model.objects.filter(item_id__in=wanted).values_list("item_id", column, "pk")
    stored = {(item_id, value): pk for item_id, value, pk in rows}
    pairs = {(item_id, value) for item_id, values in wanted.items() for value in values}
    added, removed = pairs - stored.keys(), stored.keys() - pairs if replace else set()
    model.objects.filter(pk__in=[stored[pair] for pair in removed]).delete()
    model.objects.bulk_create(
        [model(item_id=id_, **{column: value}) for id_, value in sorted(added)],
        ignore_conflicts=True,
    )
    return {item_id for item_id, _ in added | removed}
