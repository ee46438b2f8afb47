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
    """Run raw SQL. Each queryset takes about a tenth of a list's whole request to build."""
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
    """Map ratings to the engine's levels, which run from 0 to 1."""
    return (values - scale.minimum) / scale.span
