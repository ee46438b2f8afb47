from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import CommandError, CommandParser

from ratings.management.base import SiteCommand
from recsite.models import ApiKey, normalise_origins


class Command(SiteCommand):
    help = "Make a key for the API and print it. It is shown only this once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="who or what will use it")
        parser.add_argument("--read-only", action="store_true")
        parser.add_argument(
            "--origin",
            action="append",
            default=[],
            help="make a public key for pages at this origin, and print its signing secret after "
            "it; may be repeated",
        )

    def handle(self, name: str, read_only: bool, origin: list[str], **options: Any) -> str:
        if not 1 <= len(name.strip()) <= 100:
            raise CommandError("A key's name has 1 to 100 characters.")
        try:
            origins = normalise_origins(" ".join(origin))
        except ValidationError as error:
            raise CommandError(error.messages[0]) from None
        if origin and not origins:
            raise CommandError("An origin cannot be blank.")
        key = ApiKey(name=name.strip(), read_only=read_only, origins=origins)
        return f"{key.issue()} {key.signing_secret}".strip()
