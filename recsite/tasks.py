import sqlite3
from contextlib import closing
from datetime import timedelta

from axes.models import AccessAttempt
from celery import shared_task
from django.conf import settings
from django.core.management import call_command
from django.db import transaction
from django.utils import timezone

from ratings.writing.erasure import anonymise_admin_history
from ratings.writing.events import prune_views
from recsite.accounts import mail
from recsite.models import Mail


def queue_mail(mail_id: int) -> None:
    """If the broker is down, beat queues it later."""
    transaction.on_commit(lambda: send_mail.delay(mail_id), robust=True)


@shared_task
def send_mail(mail_id: int) -> None:
    mail.send(mail_id)


@shared_task
def tend_mail() -> None:
    """Run by beat: queue again the mail that failed or was lost."""
    for mail_id in Mail.objects.sweep():
        send_mail.delay(mail_id)


@shared_task
def tidy_up() -> None:
    """Run by beat: drop what has expired, and the messages that the embedded broker delivered."""
    call_command("clearsessions")
    AccessAttempt.objects.filter(attempt_time__lt=timezone.now() - timedelta(days=1)).delete()
    prune_views(before=(timezone.now() - timedelta(days=settings.RECSITE_VIEW_DAYS)).timestamp())
    mail.prune()
    anonymise_admin_history()  # which an older backup may have brought back
    if not settings.REDIS_URL:
        with closing(sqlite3.connect(settings.BROKER_FILE, timeout=60)) as broker, broker:
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")
