from typing import Any

from celery import shared_task
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from ratings.importing import uploads
from ratings.models import Upload


def request_import(
    file: UploadedFile, kind: str, owner: User, options: dict[str, Any], is_confirmed: bool = True
) -> Upload:
    """Store the file and queue its import, or only its check if it is not yet confirmed."""
    upload = uploads.receive(file, kind, owner, options, is_confirmed)
    _queue(upload)
    return upload


def request_again(upload: Upload, kind: str, options: dict[str, Any], is_confirmed: bool) -> None:
    if uploads.resubmit(upload, kind, options, is_confirmed):
        _queue(upload)


def _queue(upload: Upload) -> None:
    """If the broker is down, beat queues the import later."""
    transaction.on_commit(lambda: perform_import.delay(upload.pk), robust=True)


@shared_task
def perform_import(upload_id: int) -> None:
    uploads.perform(upload_id)


@shared_task
def tend_imports() -> None:
    """Run by beat: queue again the imports that were lost, and delete old ones."""
    for upload_id in Upload.objects.sweep():
        perform_import.delay(upload_id)
    uploads.prune()
