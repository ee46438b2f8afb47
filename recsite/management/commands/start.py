from typing import Any

from django.core.management.base import CommandError, CommandParser

from ratings.management.base import NOT_MIGRATED, SiteCommand, has_pending_migrations, parse_count
from recsite.operations import processes


class Command(SiteCommand):
    help = "Run one of the site's processes, for a supervisor or a container. `up` runs all three."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", choices=processes.NAMES)
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--processes", type=parse_count, default=1, metavar="N", help="web or worker"
        )

    def handle(self, name: str, host: str, port: int, **options: Any) -> None:
        if has_pending_migrations():
            raise CommandError(NOT_MIGRATED)
        if name == "web":
            host = processes.find_free_address(host, port)
        processes.exec_process(name, host, port, options["processes"])
