"""Background jobs whose database row is the truth; a Celery message is only a prompt."""
