import os
import sys

from celery import Celery
from celery.signals import worker_process_init
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.files import locks

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "recsite.settings")

_search_path = sys.path.copy()
app = Celery("recsite")
sys.path[:] = _search_path  # Celery adds the current folder, where a ratings.py would replace ours
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()


@worker_process_init.connect
def yield_to_requests(**kwargs: object) -> None:
    """On a machine that also serves the site, training gets only the time that is left."""
    os.nice(10)


def prepare_broker() -> None:
    """Make the embedded broker's tables and queues, which its first users would race to do."""
    if settings.REDIS_URL:
        return
    from sqlalchemy.exc import DatabaseError  # slow to load, and most commands never need it

    with settings.BROKER_FILE.with_suffix(".lock").open("w") as lock:
        locks.lock(lock, locks.LOCK_EX)
        try:
            with app.connection_for_write() as broker:
                for queue in app.amqp.queues.values():
                    queue(broker.default_channel).declare()
        except DatabaseError as error:
            raise ImproperlyConfigured(
                f"{settings.BROKER_FILE}: {error.orig}. It holds none of your data, so you can "
                "delete it while the site is stopped."
            ) from error
