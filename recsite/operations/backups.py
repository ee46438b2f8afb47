"""A backup is a zip of manifest.json and, for each table, JSON lines that hold lists of rows.

It names Django's models and fields, not SQL, so it moves between SQLite and PostgreSQL. A field
that a backup lacks gets its default; any other change to these models needs a new FORMAT, and
code here that reads the old one.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from typing import Any

from django.apps import apps
from django.contrib.auth.models import User
from django.core.management.color import no_style
from django.core.management.sql import emit_post_migrate_signal
from django.db import IntegrityError, connection, transaction
from django.db.models import DateTimeField, JSONField, Model

from ratings.errors import InputError
from ratings.models import Category, Event, Item, Rater, Rating, Revision
from ratings.writing.bulk import insert_rows, postponing_indexes
from ratings.writing.purchases import record_plain_purchases
from recsite.models import ApiKey

FORMAT = 2  # 1 had no events
ROWS_A_LINE = 5000

# Models are derived from the ratings; the others are of passing interest.
_LEFT_OUT = (
    "axes.",
    "sessions.",
    "recommender.",
    "ratings.upload",
    "ratings.revision",
    "ratings.catalogueedit",
    "recsite.formpost",
    "recsite.mail",
)
_PARTLY_KEPT = {"recommender.publication": ["id", "automatic", "interval"]}
_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, IntegrityError)


def write_backup(path: Path) -> dict[str, int]:
    """Return each table's number of rows."""
    tables: dict[str, Any] = {}
    with (
        _reading_consistently(),
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
    ):
        for label, model in _list_models().items():
            names = _PARTLY_KEPT.get(label) or [field.attname for field in model._meta.fields]
            tables[label] = {"fields": names, "rows": 0}
            rows = model._default_manager.order_by("pk").values_list(*names).iterator(ROWS_A_LINE)
            with archive.open(f"{label}.jsonl", "w", force_zip64=True) as file:
                for batch in batched(rows, ROWS_A_LINE):
                    file.write(json.dumps(batch, default=str).encode() + b"\n")
                    tables[label]["rows"] += len(batch)
        archive.writestr("manifest.json", json.dumps({"format": FORMAT, "tables": tables}))
    return {label: table["rows"] for label, table in tables.items()}


def restore_backup(path: Path, force: bool) -> dict[str, int]:
    """Replace everything in one transaction, so that a damaged file changes nothing."""
    try:
        # A zip is read from its end, which a pipe cannot offer.
        source = path if path.is_file() else io.BytesIO(path.read_bytes())
        with zipfile.ZipFile(source) as archive, _writing_in_bulk():
            manifest = json.loads(archive.read("manifest.json"))
            if manifest["format"] > FORMAT:
                raise InputError(
                    f"{path} is in format {manifest['format']}, and this version reads up to "
                    f"{FORMAT}. Upgrade Recsite first."
                )
            if not force and any(m.objects.exists() for m in (User, Item, Category, Rater, ApiKey)):
                raise InputError("This site has data. To replace all of it, pass --force.")
            with (
                postponing_indexes(Rating._meta.db_table),
                postponing_indexes(Event._meta.db_table),
            ):
                counts = _replace_all(archive, manifest["tables"])
                if manifest["format"] == 1:
                    record_plain_purchases()
            return counts
    except InputError:
        raise
    except _DAMAGE as error:
        message = f"{path} is not a whole Recsite backup ({error}). Nothing changed."
        raise InputError(message) from None


def _list_models() -> dict[str, type[Model]]:
    models = {
        model._meta.label_lower: model for model in apps.get_models(include_auto_created=True)
    }
    return {n: m for n, m in models.items() if n in _PARTLY_KEPT or not n.startswith(_LEFT_OUT)}


@contextmanager
def _reading_consistently() -> Iterator[None]:
    """Read one moment's data. On SQLite, `atomic` would do so too, but would block writers."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                yield
        else:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")


@contextmanager
def _writing_in_bulk() -> Iterator[None]:
    """One transaction, whose references are checked once, at its end."""
    # In this order: SQLite cannot turn the checks off inside a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield
        connection.check_constraints()


def _replace_all(archive: zipfile.ZipFile, tables: dict[str, Any]) -> dict[str, int]:
    models, counts = _list_models(), {}
    everything = connection.introspection.django_table_names(only_existing=True)
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), everything))
    for label, table in tables.items():
        fields = {field.attname: field for field in models[label]._meta.fields}
        ordered: list[Any] = [*(fields.pop(name) for name in table["fields"]), *fields.values()]
        defaults = [field.get_default() for field in fields.values()]
        rows = _read_rows(archive, label, ordered, defaults)
        counts[label] = insert_rows(models[label]._meta.db_table, [f.column for f in ordered], rows)
        if counts[label] != table["rows"]:
            raise ValueError(f"{label} has {counts[label]} of its {table['rows']} rows")
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)
    Revision.advance("catalogue", "ratings", "edits")
    emit_post_migrate_signal(0, False, connection.alias)  # adds permissions newer than the backup
    return counts


def _read_rows(
    archive: zipfile.ZipFile, label: str, fields: list[Any], defaults: list[Any]
) -> Iterator[list[Any]]:
    times = [(n, field) for n, field in enumerate(fields) if isinstance(field, DateTimeField)]
    objects = [n for n, field in enumerate(fields) if isinstance(field, JSONField)]
    with archive.open(f"{label}.jsonl") as file:
        for line in file:
            for row in json.loads(line):
                row += defaults
                for n, field in times:
                    row[n] = field.get_db_prep_save(row[n], connection)
                for n in objects:
                    row[n] = json.dumps(row[n])
                yield row


def describe(counts: dict[str, int]) -> str:
    kinds = {"auth.user": "accounts", "ratings.item": "items", "ratings.rating": "ratings"}
    if counts.get("ratings.event"):
        kinds["ratings.event"] = "events"
    return ", ".join(f"{counts[label]:,} {name}" for label, name in kinds.items())
