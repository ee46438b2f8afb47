"""The stored items, as the records that their content is read from."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import batched

from django.db.models import QuerySet

from ratings.models import Item, Membership
from ratings.writing.catalogue import BATCH_ITEMS, ItemRecord
from recommender.engine.data.catalogue import ItemIndex

FIELDS = ["title", "year", "creator", "description", "group", "position", "attributes"]


def read_records(items: QuerySet[Item], index: ItemIndex) -> Iterator[tuple[int, ItemRecord]]:
    """Yield the index and the record of each of these items that the index knows."""
    for batch in batched(items.order_by("pk").values("pk", *FIELDS).iterator(), BATCH_ITEMS):
        keys, categories = [row["pk"] for row in batch], defaultdict(list)
        members = Membership.objects.filter(item__in=keys)
        for key, name in members.values_list("item", "category__name"):
            categories[key].append(name)
        for item, row in zip(index.locate(keys).tolist(), batch, strict=True):
            if item >= 0:
                yield item, dict(row, categories=categories[row["pk"]])
