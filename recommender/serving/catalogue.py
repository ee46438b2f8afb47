"""Today's catalogue, read from the database into arrays."""

from functools import lru_cache, partial
from typing import Any

import numpy as np

from ratings.errors import InputError
from ratings.models import Item, Membership
from recommender.content.names import (
    NO_VOLUME,
    build_facet,
    build_names,
    list_creators,
    read_volume,
)
from recommender.content.records import read_records
from recommender.content.terms import collect_terms
from recommender.engine.arrays import Array
from recommender.engine.content.similarity import Similarity
from recommender.engine.data.catalogue import Catalogue, ItemIndex, Names
from recommender.engine.sparse import SparseRows
from recommender.queries import read_columns

MAX_NEWER = 1000  # of the items that a model lacks, the newest are compared until the next run


def read_catalogue(modelled_ids: Array) -> Catalogue:
    """The items of a model keep their indexes, and newer ones follow."""
    item_ids, hidden = read_columns(Item.objects.all(), id=np.int64, hidden=bool)
    newer_ids = np.sort(item_ids[ItemIndex(modelled_ids).locate(item_ids) < 0])
    index = ItemIndex(np.concatenate([modelled_ids, newer_ids]))
    visible = np.zeros(len(index), bool)
    visible[index.locate(item_ids)] = ~hidden
    read_attribute = lru_cache(maxsize=20)(partial(_read_attribute, index))
    categories, names = _read_categories(index), _read_names(index)
    return Catalogue(index, visible, *categories, names.series, names.creators, read_attribute)


def link_newer_items(similarity: Similarity, index: ItemIndex, modelled: int) -> Similarity:
    """Add links for the items past the first `modelled`."""
    newer_ids = index.item_ids[modelled:][-MAX_NEWER:].tolist()
    if not newer_ids:
        return similarity
    terms = collect_terms(read_records(Item.objects.filter(pk__in=newer_ids), index))
    return similarity.add_newer(terms, len(index))


def _read_categories(index: ItemIndex) -> tuple[Array, SparseRows]:
    item_ids, keys = read_columns(Membership.objects.all(), item_id=np.int64, category_id=np.int64)
    members = index.locate(item_ids)
    category_ids, numbers = np.unique(keys[members >= 0], return_inverse=True)
    return category_ids, SparseRows.build(members[members >= 0], numbers)


def _read_names(index: ItemIndex) -> Names:
    volumes = [NO_VOLUME] * len(index)
    creators: list[tuple[str, ...]] = [()] * len(index)
    rows = list(Item.objects.values_list("pk", "creator", "title", "group", "position"))
    items = index.locate([row[0] for row in rows]).tolist()
    for item, (_, creator, title, group, position) in zip(items, rows, strict=True):
        if item >= 0:
            volumes[item], creators[item] = (
                read_volume(title, group, position),
                list_creators(creator),
            )
    return build_names(volumes, creators)


def _read_attribute(index: ItemIndex, name: str) -> SparseRows:
    values: list[Any] = [()] * len(index)
    rows = Item.objects.exclude(attributes={}).values_list("pk", "attributes")
    for key, attributes in rows.iterator():
        if name in attributes and (item := index.locate([key])[0]) >= 0:
            value = attributes[name]
            values[item] = value if isinstance(value, list) else [value]
    if all(value == () for value in values):
        raise InputError(
            f"No item has the attribute {name!r}. Name one, or creator, group or category."
        )
    return build_facet(values)
