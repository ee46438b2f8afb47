"""Today's catalogue as arrays, read from the database and then kept up with its edits."""

import json
from collections.abc import Collection
from dataclasses import replace

import numpy as np
from django.db.models import Q

from ratings.models import Item, Membership
from ratings.writing.transactions import MAX_EDITED_ITEMS, EditedItems
from recommender.content.names import NO_VOLUME, Named, NameIndex, list_creators, read_volume
from recommender.content.records import read_records
from recommender.content.terms import collect_terms
from recommender.engine.arrays import Array
from recommender.engine.content.similarity import Similarity
from recommender.engine.data.catalogue import Catalogue, ItemIndex
from recommender.engine.sparse import SparseRows
from recommender.queries import fetch, read_columns, select_items
from recommender.serving.attributes import AttributeIndex

MAX_NEWER = 1000  # of the items that a model lacks, the newest are compared until the next run
_EDITS = """
    SELECT previous, stamp, CAST(restocked_ids AS text), CAST(described_ids AS text)
    FROM ratings_catalogueedit
    WHERE id >= (SELECT max(id) FROM ratings_catalogueedit WHERE previous = %s) ORDER BY id
"""


def read_edits(since: int, until: int) -> EditedItems | None:
    """Return the items that changed between two stamps, or None if they are unknown or many."""
    edited = EditedItems()
    for previous, stamp, restocked_ids, described_ids in fetch(_EDITS, [since]):
        edited.restocked.update(json.loads(restocked_ids))
        edited.described.update(json.loads(described_ids))
        if previous != since or len(edited.restocked) + len(edited.described) > MAX_EDITED_ITEMS:
            break
        if (since := stamp) == until:
            return edited
    return None


class LiveCatalogue:
    """The items of a model keep their indexes, and newer ones follow."""

    def __init__(self, modelled_ids: Array, attributes: AttributeIndex) -> None:
        self._names = NameIndex()
        self.catalogue = Catalogue(
            ItemIndex(modelled_ids),
            visible=np.zeros(len(modelled_ids), bool),
            category_ids=np.empty(0, np.int64),
            categories=SparseRows(),
            read_attribute=attributes.look_up,
        )
        self._read(None, is_described=True)

    def starts_with(self, item_ids: Array) -> bool:
        """Whether these items have the first indexes, so that a model of them fits it too."""
        known = self.catalogue.index.item_ids
        return len(item_ids) > 0 and np.array_equal(known[: len(item_ids)], item_ids)

    def update(self, edited: EditedItems) -> None:
        self._read(edited.restocked | edited.described, bool(edited.described))

    def _read(self, item_ids: Collection[int] | None, is_described: bool) -> None:
        """Read these items again, or else all. One that is not found has been deleted."""
        rows = fetch(
            f'SELECT id, hidden, title, "group", position, creator {select_items(item_ids)}'
        )
        old, found = self.catalogue, np.array([row[0] for row in rows], np.int64)
        index = old.index
        if len(newer_ids := np.sort(found[index.locate(found) < 0])):
            index = ItemIndex(np.append(index.item_ids, newer_ids))
        items = index.locate(index.item_ids if item_ids is None else sorted(item_ids))
        items, places = np.sort(items[items >= 0]), index.locate(found)
        visible = np.append(old.visible, np.zeros(len(newer_ids), bool))
        visible[items], visible[places] = False, [not row[1] for row in rows]
        if not is_described and not len(newer_ids):
            if not np.array_equal(visible, old.visible):
                self.catalogue = replace(old, visible=visible)
            return
        category_ids, categories = self._read_categories(item_ids, index, items)
        named: dict[int, Named] = dict.fromkeys(items.tolist(), (NO_VOLUME, ()))
        for item, (_, _, title, group, position, creator) in zip(
            places.tolist(), rows, strict=True
        ):
            named[item] = read_volume(title, group, position), list_creators(creator)
        names = self._names.update(named, len(index))
        self.catalogue = Catalogue(
            index,
            visible,
            category_ids,
            categories,
            names.series,
            names.creators,
            old.read_attribute,
        )

    def _read_categories(
        self, item_ids: Collection[int] | None, index: ItemIndex, items: Array
    ) -> tuple[Array, SparseRows]:
        rows = Membership.objects.filter(Q() if item_ids is None else Q(item__in=[0, *item_ids]))
        member_ids, keys = read_columns(rows, item_id=np.int64, category_id=np.int64)
        members, known = index.locate(member_ids), self.catalogue.category_ids
        members, keys = members[members >= 0], keys[members >= 0]
        category_ids = np.append(known, np.setdiff1d(keys, known))
        order = np.lexsort((keys, members))
        entries = items.searchsorted(members[order]), ItemIndex(category_ids).locate(keys[order])
        return category_ids, self.catalogue.categories.replace_rows(items, *entries)


def link_newer_items(similarity: Similarity, index: ItemIndex, modelled: int) -> Similarity:
    """Add links for the items past the first `modelled`."""
    newer_ids = index.item_ids[modelled:][-MAX_NEWER:].tolist()
    if not newer_ids:
        return similarity
    terms = collect_terms(read_records(Item.objects.filter(pk__in=newer_ids), index))
    return similarity.add_newer(terms, len(index))
