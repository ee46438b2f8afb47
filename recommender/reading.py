"""Read the site's data into arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import QuerySet

from ratings.models import Scale
from recommender.engine.arrays import Array

ROWS_AT_A_TIME = 10_000


def fetch(sql: str, params: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    """For the few queries behind every list, where building a queryset would cost the most."""
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall()


def read_columns(rows: QuerySet[Any], **dtypes: type) -> list[Array]:
    """One array for each named field, with NaN for NULL, from a single consistent query."""
    sql, params = rows.values_list(*dtypes).query.sql_with_params()
    row_type = np.dtype(list(dtypes.items()))
    blocks = [np.empty(0, row_type)]
    with connection.chunked_cursor() as cursor:
        cursor.execute(sql, params)
        while block := cursor.fetchmany(ROWS_AT_A_TIME):
            blocks.append(np.array(block, row_type))
    return [np.concatenate([block[name] for block in blocks]) for name in dtypes]


def to_levels(values: Array, scale: Scale) -> Array:
    return (values - scale.minimum) / scale.span


class ItemIndex:
    """Translates items' database keys into array positions."""

    def __init__(self, item_ids: Array) -> None:
        self.item_ids = item_ids
        self._positions = np.full(item_ids.max(initial=0) + 2, -1, np.int32)
        self._positions[item_ids] = np.arange(len(item_ids))

    def __len__(self) -> int:
        return len(self.item_ids)

    def locate(self, item_ids: Array | Sequence[int]) -> Array:
        """Return each key's position, or -1 for one that is not there."""
        return self._positions.take(np.asarray(item_ids, np.int64), mode="clip")
