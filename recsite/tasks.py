import sqlite3
from contextlib import closing

from celery import shared_task
from django.conf import settings
from django.core.management import call_command


@shared_task
def tidy_up() -> None:
    """Run by beat: drop expired sessions, and the messages that the embedded broker delivered."""
    call_command("clearsessions")
    if not settings.REDIS_URL:
        with closing(sqlite3.connect(settings.BROKER_FILE, timeout=60)) as broker, broker:
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")
