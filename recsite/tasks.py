import sqlite3
from contextlib import closing
from datetime import timedelta

from axes.models import AccessAttempt
from celery import shared_task
from django.conf import settings
from django.core.management import call_command
from django.utils import timezone

from ratings.writing.erasure import anonymise_admin_history


@shared_task
def tidy_up() -> None:
    """Run by beat: drop what has expired, and the messages that the embedded broker delivered."""
    call_command("clearsessions")
    AccessAttempt.objects.filter(attempt_time__lt=timezone.now() - timedelta(days=1)).delete()
    anonymise_admin_history()  # which an older backup may have brought back
    if not settings.REDIS_URL:
        with closing(sqlite3.connect(settings.BROKER_FILE, timeout=60)) as broker, broker:
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")
