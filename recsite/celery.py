import os

from celery import Celery
from django.conf import settings
from django.core.files import locks

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "recsite.settings")

app = Celery("recsite")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()


def prepare_broker() -> None:
    """Make the embedded broker's tables and queues, which its first users would race to do."""
    if settings.REDIS_URL:
        return
    with settings.BROKER_FILE.with_suffix(".lock").open("w") as lock:
        locks.lock(lock, locks.LOCK_EX)
        with app.connection_for_write() as broker:
            for queue in app.amqp.queues.values():
                queue(broker.default_channel).declare()
