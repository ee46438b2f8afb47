from django.apps import AppConfig
from django.core import checks

from recsite.checks import check_settings


class RecsiteConfig(AppConfig):
    name = "recsite"
    verbose_name = "Site"

    def ready(self) -> None:
        checks.register(check_settings, "recsite")
