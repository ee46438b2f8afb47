"""A person's served lists follow them when they are merged, and are theirs to download."""

import time
from collections.abc import Iterator
from typing import Any

from django.dispatch import receiver

from placements.models import LastErasure, ServedList
from ratings.exporting.tables import format_time
from ratings.models import Item, Rater
from ratings.writing.duplicates import rater_merging
from ratings.writing.erasure import raters_erased


@receiver(rater_merging)
def move_lists(other: Rater, into: Rater, **kwargs: Any) -> None:
    ServedList.objects.filter(rater=other).update(rater=into)


@receiver(raters_erased)
def note_erasure(**kwargs: Any) -> None:
    LastErasure(timestamp=time.time()).save()


def tabulate_lists(rater: Rater) -> Iterator[list[Any]]:
    yield ["list", "placement", "timestamp", "held_back", "items"]
    lists = list(rater.lists.select_related("placement").order_by("timestamp"))
    items = Item.objects.only("external_id").in_bulk({key for one in lists for key in one.item_ids})
    for one in lists:
        shown = "|".join(items[key].external_id for key in one.item_ids if key in items)
        yield [one.id, one.placement.name, format_time(one.timestamp), one.is_held_back, shown]
