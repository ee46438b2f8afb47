"""Files from the browser: kept in the database until a worker has imported them."""

import io
import re
from contextlib import suppress
from dataclasses import fields
from datetime import timedelta
from functools import partial
from typing import IO, Any

from django.contrib.auth.models import User
from django.core.files import File
from django.utils import timezone

from ratings.chunks import CHUNK_BYTES, open_chunks
from ratings.errors import InputError
from ratings.importing.formats.archives import UploadedPath
from ratings.importing.formats.sources import Source
from ratings.importing.histories.personal import import_history, strip_history
from ratings.importing.movielens import open_dataset
from ratings.importing.pipeline import Refresh, import_dataset, import_items, import_ratings
from ratings.importing.planning.summaries import describe_plan, list_columns
from ratings.importing.report import Report
from ratings.jobs.attempts import attempting, finishing, renew_lease
from ratings.jobs.models import Status, next_deadline
from ratings.models import Scale, Upload, UploadChunk
from ratings.writing.transactions import changing, split_into_turns

MAX_STAFF_BYTES = 500 << 20
MAX_HISTORY_BYTES = 20 << 20
UNPACKED_RATIO = 4  # an archive may unpack to this many times the limit on its size
KEPT_FOR = timedelta(days=30)
PARTLY_STORED = "Part of the file is stored. If the import stops here, upload the file again."

_OPTION = r"--(skip-invalid|scale|unrated|date-order|encoding|sheet|hide-most|replace-categories)"
_FORM_WORDS = {
    r"all likes, say --column rating=\S+": "all likes, say --column rating=",
    r"\b(say|give|pass) --column": "choose --column",
    r"\bsay --": "set --",
    r"Name it with --column": "Choose --column",
    r"give each column's number, from 1: --column": "choose --column",
    r"--column (\w+)=(HEADER|NUMBER) (?=--)": r"“\1” and ",
    r"--column (\w+)=(HEADER|NUMBER)": r"“\1” for a column below",
    r"--column (\w+)=[\w:.-]*\w": r"“\1” for it below",
    r"--column \w+=": "“Not used” for it below",
    r"--header or --no-header": "“The first row is”",
    r"import_ratings": f"“{Upload.Kind.RATINGS.label}”",
    r"import_items": f"“{Upload.Kind.ITEMS.label}”",
    r"import_dataset": f"“{Upload.Kind.DATASET.label}”",
}


def receive(
    file: File, kind: str, owner: User, options: dict[str, Any], is_confirmed: bool = True
) -> Upload:
    """Store the file for a worker. Of a person's history, only what is imported is stored."""
    name = str(file.name)
    if kind == Upload.Kind.HISTORY:
        file = File(_strip(name, file.read()))
    # The job counts as running while it is written, so that no worker takes a part of the file.
    upload = Upload.objects.create(
        kind=kind,
        name=name,
        owner=owner,
        options=options | {"bytes": file.size},
        is_confirmed=is_confirmed,
        status=Status.RUNNING,
    )
    for turn in split_into_turns(iter(partial(file.read, CHUNK_BYTES), b"")):
        with changing(shared=True):
            renew_lease(upload)
            for data in turn:
                upload.chunks.create(data=data)
    upload.this_attempt().update(status=Status.WAITING)
    return upload


def resubmit(upload: Upload, kind: str, options: dict[str, Any], is_confirmed: bool) -> bool:
    """Have a checked file checked again or imported, unless another request got there first."""
    unchanged = Upload.objects.awaiting_answer().filter(pk=upload.pk, deadline=upload.deadline)
    fresh = {"attempts": 0, "lines_read": 0, "rejected": 0, "report": "", "error": ""}
    return bool(
        unchanged.update(
            kind=kind,
            options=upload.options | options,
            is_confirmed=is_confirmed,
            status=Status.WAITING,
            deadline=next_deadline(),
            **fresh,
        )
    )


def perform(upload_id: int) -> None:
    """Attempt the import, if it is still to be done. Repeating one that was cut off is safe."""
    upload = Upload.objects.claim(upload_id)
    if upload is None:
        return
    report = Report(
        skip_invalid=upload.options.get("skip_invalid", False),
        dry_run=not upload.is_confirmed,
        may_set_scale=upload.options.get("may_set_scale", True),
        may_change_items=upload.options.get("may_change_items", True),
        on_turn=partial(renew_lease, upload, report=PARTLY_STORED if upload.is_confirmed else ""),
    )
    with attempting(upload):
        doubted = None
        try:
            _import(upload, report)
            outcome: dict[str, Any] = {"report": _reword(report.summary, upload.kind)}
        except InputError as error:  # another attempt would fare no better
            outcome = {"status": Status.FAILED, "error": _reword(str(error), upload.kind)}
            doubted = getattr(error, "position", None)
        rows = report.tabulate_rejections()
        outcome["rejections"] = [[_reword(cause, upload.kind), *cells] for cause, *cells in rows]
        outcome["plan"] = _summarise_plans(upload, report, doubted)
        with finishing(upload):
            Upload.objects.filter(pk=upload.pk).update(rejected=report.rejected, **outcome)
    _drop_imported_files()


def prune() -> None:
    _drop_imported_files()
    old = Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)
    old.exclude(pk__in=Upload.objects.unfinished()).delete()


def _drop_imported_files() -> None:
    spent = UploadChunk.objects.exclude(
        upload__in=Upload.objects.unfinished() | Upload.objects.awaiting_answer()
    )
    for turn in split_into_turns(spent.values_list("pk", flat=True)):
        for key in turn:
            UploadChunk.objects.filter(pk=key).delete()


def _strip(name: str, content: bytes) -> IO[bytes]:
    path = UploadedPath(name, partial(io.BytesIO, content))
    try:
        stripped = strip_history(Source(path, max_bytes=UNPACKED_RATIO * MAX_HISTORY_BYTES))
    except InputError as error:
        raise InputError(_reword(str(error), Upload.Kind.HISTORY)) from None
    return io.BytesIO(stripped)


def _summarise_plans(upload: Upload, report: Report, doubted: int | None) -> dict[str, Any]:
    plans = list(report.plans.values())
    summary: dict[str, Any] = {
        "lines": [line.replace("\0", "") for plan in plans for line in describe_plan(plan)]
    }
    if plans and not upload.is_confirmed and upload.kind != Upload.Kind.DATASET:
        with suppress(InputError):  # its very first rows may be what is wrong
            summary["columns"] = list_columns(plans[0], doubted)
    return summary


def _reword(message: str, kind: str) -> str:
    """Replace a command's options in a message with the form's fields; members have none."""
    message = message.replace("\0", "")
    if kind == Upload.Kind.HISTORY:
        return re.sub(rf"[.,;] [\w ,]*{_OPTION}", "", message)
    for pattern, words in _FORM_WORDS.items():
        message = re.sub(pattern, words, message)
    return re.sub(_OPTION, lambda match: f"“{match[1].replace('-', ' ').capitalize()}”", message)


def _import(upload: Upload, report: Report) -> None:
    options = upload.options
    path = UploadedPath(upload.name, partial(open_chunks, upload.chunks.all()))
    if path.opener().seek(0, io.SEEK_END) < options.get("bytes", 0):
        raise InputError("The server stopped while it received this file. Upload it again.")
    source = Source(
        path,
        encoding=options.get("encoding") or None,
        sheet=options.get("sheet") or None,
        has_header=options.get("header"),
        columns=options.get("columns", {}),
        meanings={int(n): meaning for n, meaning in options.get("meanings", {}).items()},
        url_template=options.get("url", ""),
        date_order=options.get("date_order") or None,
        list_separator=options.get("list_separator") or None,
        unrated=options.get("unrated"),
        max_bytes=UNPACKED_RATIO * MAX_STAFF_BYTES,
        on_progress=lambda lines: renew_lease(upload, lines_read=lines),
    )
    scale = Scale.parse(options["scale"]) if options.get("scale") else None
    if upload.kind == Upload.Kind.HISTORY:
        import_history(source, upload, report)
    elif upload.kind == Upload.Kind.ITEMS:
        flags = {field.name: options.get(field.name, False) for field in fields(Refresh)}
        import_items(source, report, Refresh(**flags))
    elif upload.kind == Upload.Kind.RATINGS:
        import_ratings(source, scale, report)
    else:
        import_dataset(open_dataset(source, scale), report)
