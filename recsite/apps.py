from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps
from django.core import checks

from recsite.operations.checks import check_data_folder, check_embeddings, check_sqlite_version


class RecsiteConfig(AppConfig):
    default = True
    name = "recsite"
    verbose_name = "Site"

    def ready(self) -> None:
        checks.register(check_data_folder, "recsite")
        checks.register(check_sqlite_version, "recsite")
        checks.register(check_embeddings, "recsite")


class RecsiteAdminConfig(admin_apps.AdminConfig):
    default = False
    default_site = "recsite.admin_site.RecsiteAdminSite"
