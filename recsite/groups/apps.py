from django.apps import AppConfig


class GroupsConfig(AppConfig):
    name = "recsite.groups"

    def ready(self) -> None:
        from recsite.groups import people  # noqa: F401 (it connects a receiver)
