from celery import shared_task

from placements.counting import count_if_due


@shared_task
def tend_placements() -> None:
    """Run by beat."""
    count_if_due()
