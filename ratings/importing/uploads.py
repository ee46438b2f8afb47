"""Files from the browser: kept in the database until a worker has imported them."""

import gzip
import io
import re
from datetime import timedelta
from functools import partial
from typing import IO, Any

from django.contrib.auth.models import User
from django.core.files import File
from django.http import HttpResponse
from django.utils import timezone

from ratings.chunks import CHUNK_BYTES, open_chunks
from ratings.errors import InputError
from ratings.exporting.tables import offer_csv
from ratings.importing.formats.archives import UploadedPath
from ratings.importing.formats.delimited import Source
from ratings.importing.histories.personal import import_history, strip_history
from ratings.importing.movielens import open_dataset
from ratings.importing.pipeline import import_dataset, import_items, import_ratings
from ratings.importing.report import Rejection, Report
from ratings.jobs.attempts import attempting, finishing, renew_lease
from ratings.jobs.models import Status
from ratings.models import Rater, Scale, Upload, UploadChunk
from ratings.writing.transactions import changing, split_into_turns

MAX_STAFF_BYTES = 500 << 20
MAX_HISTORY_BYTES = 20 << 20
UNPACKED_RATIO = 4  # an archive may unpack to this many times the limit on its size
KEPT_FOR = timedelta(days=30)
PARTLY_STORED = "Part of the file is stored. If the import stops here, upload the file again."


def receive(file: File, kind: str, owner: User, options: dict[str, Any]) -> Upload:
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
        status=Status.RUNNING,
    )
    for turn in split_into_turns(iter(partial(file.read, CHUNK_BYTES), b"")):
        with changing(shared=True):
            renew_lease(upload)
            for data in turn:
                upload.chunks.create(data=data)
    upload.this_attempt().update(status=Status.WAITING)
    return upload


def perform(upload_id: int) -> None:
    """Attempt the import, if it is still to be done. Repeating one that was cut off is safe."""
    upload = Upload.objects.claim(upload_id)
    if upload is None:
        return
    report = Report(
        skip_invalid=upload.options.get("skip_invalid", False),
        dry_run=upload.options.get("dry_run", False),
        may_set_scale=upload.options.get("may_set_scale", True),
        on_turn=partial(renew_lease, upload, report=PARTLY_STORED),
    )
    with attempting(upload):
        try:
            _import(upload, report)
            outcome = {"report": report.summary}
        except InputError as error:  # another attempt would fare no better
            outcome = {"status": Status.FAILED, "error": _reword(str(error), upload.kind)}
        rejections = [r._replace(cause=_reword(r.cause, upload.kind)) for r in report.rejections]
        with finishing(upload):
            Upload.objects.filter(pk=upload.pk).update(
                rejected=report.rejected, rejections=rejections, **outcome
            )
    _drop_imported_files()


def offer_rejections(upload: Upload) -> HttpResponse:
    return offer_csv("rejected-rows.csv", [Rejection._fields, *upload.rejections])


def prune() -> None:
    _drop_imported_files()
    old = Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)
    old.exclude(pk__in=Upload.objects.unfinished()).delete()


def _drop_imported_files() -> None:
    spent = UploadChunk.objects.exclude(upload__in=Upload.objects.unfinished())
    for turn in split_into_turns(spent.values_list("pk", flat=True)):
        for key in turn:
            UploadChunk.objects.filter(pk=key).delete()


def _strip(name: str, content: bytes) -> IO[bytes]:
    path = UploadedPath(name, partial(io.BytesIO, content))
    try:
        stripped = strip_history(Source(path, max_bytes=UNPACKED_RATIO * MAX_HISTORY_BYTES))
    except InputError as error:
        raise InputError(_reword(str(error), Upload.Kind.HISTORY)) from None
    return io.BytesIO(gzip.compress(stripped) if name.lower().endswith(".gz") else stripped)


def _reword(message: str, kind: str) -> str:
    """Replace a command's options in a message with the form's fields; members have none."""
    pattern = r"--(skip-invalid|scale|column|date-order|encoding)"
    if kind == Upload.Kind.HISTORY:
        return re.sub(rf"[.,;] [\w ]*{pattern}", "", message)
    return re.sub(pattern, lambda match: f"“{match[1].replace('-', ' ').capitalize()}”", message)


def _import(upload: Upload, report: Report) -> None:
    options = upload.options
    path = UploadedPath(upload.name, partial(open_chunks, upload.chunks.all()))
    if path.opener().seek(0, io.SEEK_END) < options.get("bytes", 0):
        raise InputError("The server stopped while it received this file. Upload it again.")
    source = Source(
        path,
        options.get("encoding") or None,
        options.get("columns", {}),
        options.get("date_order") or None,
        options.get("attributes", ()),
        max_bytes=UNPACKED_RATIO * MAX_STAFF_BYTES,
        on_progress=lambda lines: renew_lease(upload, lines_read=lines),
    )
    scale = Scale.parse(options["scale"]) if options.get("scale") else None
    if upload.kind == Upload.Kind.HISTORY:
        import_history(source, Rater.objects.of(upload.owner), options["add_items"], report)
    elif upload.kind == Upload.Kind.ITEMS:
        import_items(source, report)
    elif upload.kind == Upload.Kind.RATINGS:
        import_ratings(source, scale, report)
    else:
        import_dataset(open_dataset(source, scale), report)
