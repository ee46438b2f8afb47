"""Read the site's data into arrays."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import DateTimeField, JSONField, Model, QuerySet

from ratings.models import EventType, Scale
from recommender.engine.arrays import Array
from recommender.engine.data.history import Kind

ROWS_AT_A_TIME = 10_000
KINDS = {type_: Kind[type_.upper()] for type_ in EventType.values if type_ != EventType.RETURN}


def fetch(sql: str, params: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    """Run raw SQL. Each queryset takes about a tenth of a list's whole request to build."""
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall()


def fetch_models[M: Model](model: type[M], condition: str, params: Sequence[Any]) -> list[M]:
    """Like `fetch`, for the rows of one model. Times and JSON are deferred: they need decoding."""
    names = [
        field.attname
        for field in model._meta.fields
        if not isinstance(field, DateTimeField | JSONField)
    ]
    rows = fetch(f"SELECT {', '.join(names)} FROM {model._meta.db_table} WHERE {condition}", params)
    return [model.from_db(connection.alias, names, row) for row in rows]


def select_items(item_ids: Collection[int] | None) -> str:
    """Return the end of an SQL query for these items, or for all."""
    if item_ids is None:
        return "FROM ratings_item"
    return f"FROM ratings_item WHERE id IN ({', '.join(f'{id_:d}' for id_ in item_ids) or 'NULL'})"


def read_columns(rows: QuerySet[Any], **dtypes: type) -> list[Array]:
    """One array for each named field, with NaN for NULL, from a single consistent query.

    A field of the type `str` comes as hashes, to save memory. That of "" is 0.
    """
    sql, params = rows.values_list(*dtypes).query.sql_with_params()
    row_type = np.dtype([(name, object if kind is str else kind) for name, kind in dtypes.items()])

    def split(block: Array) -> list[Array]:
        return [
            _hash(block[name]) if dtypes[name] is str else block[name].copy() for name in dtypes
        ]

    columns = [[column] for column in split(np.empty(0, row_type))]
    with connection.chunked_cursor() as cursor:
        cursor.execute(sql, params)
        while block := cursor.fetchmany(ROWS_AT_A_TIME):
            for column, part in zip(columns, split(np.array(block, row_type)), strict=True):
                column.append(part)
    return [np.concatenate(columns.pop(0)) for _ in dtypes]  # each one's parts are freed in turn


def _hash(texts: Array) -> Array:
    return np.fromiter(map(hash, texts), np.int64, len(texts))


def to_levels(values: Array, scale: Scale) -> Array:
    """Map ratings to the engine's levels, which run from 0 to 1."""
    return (values - scale.minimum) / scale.span
