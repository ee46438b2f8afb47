"""Files from the browser: kept in the database until a worker has imported them."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import HttpResponse
from django.utils import timezone

from jobs.attempts import attempting, finishing
from jobs.models import Status
from ratings.errors import InputError
from ratings.exporting import offer_csv
from ratings.histories.importing import import_history
from ratings.importing.imports import import_dataset, import_items, import_ratings
from ratings.importing.movielens import open_dataset
from ratings.importing.report import Rejection, Report
from ratings.importing.tables import Source
from ratings.models import Rater, Scale, Upload, UploadChunk

MAX_STAFF_BYTES = 500 << 20
MAX_HISTORY_BYTES = 20 << 20
UNPACKED_RATIO = 4  # an archive may unpack to this many times the limit on its size
CHUNK_BYTES = 4 << 20
KEPT_FOR = timedelta(days=30)


@transaction.atomic
def receive(file: UploadedFile, kind: str, owner: User, options: dict[str, Any]) -> Upload:
    upload = Upload.objects.create(kind=kind, name=str(file.name), owner=owner, options=options)
    for data in iter(partial(file.read, CHUNK_BYTES), b""):
        upload.chunks.create(data=data)
    return upload


def perform(upload_id: int) -> None:
    """Attempt the import, if it is still to be done. Rows and outcome are stored together."""
    upload = Upload.objects.claim(upload_id)
    if upload is None:
        return
    report = Report(upload.options.get("skip_invalid", False), upload.options.get("dry_run", False))

    @contextmanager
    def commit(**fields: Any) -> Iterator[None]:
        with finishing(upload):
            yield
            rejections = [r._replace(cause=_reword(r.cause, upload)) for r in report.rejections]
            outcome = {"rejected": report.rejected, "rejections": rejections}
            Upload.objects.filter(pk=upload.pk).update(
                **outcome, **fields or {"report": report.summary}
            )
            upload.chunks.all().delete()

    with attempting(upload), tempfile.TemporaryDirectory() as folder:
        path = Path(folder, upload.name.encode()[-200:].decode(errors="ignore"))
        with path.open("wb") as file:
            file.writelines(upload.chunks.values_list("data", flat=True).iterator(chunk_size=1))
        try:
            _import(upload, path, report, commit)
        except InputError as error:  # another attempt would fare no better
            message = _reword(str(error).replace(f"{folder}/", ""), upload)
            with commit(status=Status.FAILED, error=message):
                pass


def offer_rejections(upload: Upload) -> HttpResponse:
    return offer_csv("rejected-rows.csv", [Rejection._fields, *upload.rejections])


def prune() -> None:
    UploadChunk.objects.filter(upload__status=Status.FAILED).delete()
    Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()


def _reword(message: str, upload: Upload) -> str:
    """The reader's advice names the commands' options. Only staff have a field for each."""
    pattern = r"--(skip-invalid|scale|column|date-order|encoding)"
    if upload.kind == Upload.Kind.HISTORY:
        return re.sub(rf"[.,;] [\w ]*{pattern}", "", message)
    return re.sub(pattern, lambda match: f"“{match[1].replace('-', ' ').capitalize()}”", message)


def _import(upload: Upload, path: Path, report: Report, commit: Any) -> None:
    options = upload.options
    is_history = upload.kind == Upload.Kind.HISTORY
    source = Source(
        path,
        options.get("encoding") or None,
        options.get("columns", {}),
        options.get("date_order") or None,
        max_bytes=UNPACKED_RATIO * (MAX_HISTORY_BYTES if is_history else MAX_STAFF_BYTES),
        on_progress=lambda lines: upload.this_attempt().update(lines_read=lines),
    )
    scale = Scale.parse(options["scale"]) if options.get("scale") else None
    if is_history:
        import_history(source, Rater.objects.of(upload.owner), options["add_items"], report, commit)
    elif upload.kind == Upload.Kind.ITEMS:
        import_items(source, report, commit)
    elif upload.kind == Upload.Kind.RATINGS:
        import_ratings(source, scale, report, commit)
    else:
        import_dataset(open_dataset(source, scale), report, commit)
