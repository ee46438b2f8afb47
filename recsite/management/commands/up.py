import os
import secrets
import shlex
import sqlite3
import sys
from contextlib import closing
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.base import CommandError, CommandParser
from django.db import connection

from ratings.management.base import SiteCommand, has_pending_migrations, parse_count
from ratings.models import Item
from recommender.engine.arrays import THREADS
from recommender.models import Publication
from recsite.demo.loading import load_demo
from recsite.operations.processes import find_free_address, run_all

STOPPED_ON_REQUEST = (0, 130, 143, -15)


class Command(SiteCommand):
    help = "Migrate, then run the web server, a Celery worker and beat until Ctrl-C."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.allow_abbrev = False  # the entry point looks for --demo before Django starts
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--processes", type=parse_count, default=THREADS, metavar="N", help="of the web server"
        )
        parser.add_argument("--demo", action="store_true", help="a separate site with sample data")

    def handle(self, host: str, port: int, processes: int, **options: Any) -> None:
        ip_address = find_free_address(host, port)
        self._migrate()
        if settings.DEMO and not Item.objects.exists():
            self.stdout.write("Loading the demo …")
            load_demo()
        if settings.DEMO and not Publication.load().active_id:
            self.stdout.write("Training …")
            call_command("train")
        address = self._choose_address(host, port)
        self.stdout.write(self.style.SUCCESS(f"\nRecsite is starting at {address}/"))
        self.stdout.write(f"Admin: {address}/admin/  {_prepare_admin()}\nCtrl-C stops it.\n\n")
        self.stdout.flush()
        connection.close()
        if run_all(ip_address, port, processes) not in STOPPED_ON_REQUEST:
            raise CommandError("One of the site's processes failed; its output is above.")

    def _migrate(self) -> None:
        if not has_pending_migrations():
            return
        if connection.vendor == "sqlite" and connection.introspection.table_names():
            path = settings.DATA_DIR / "before-upgrade.sqlite3"
            with closing(sqlite3.connect(path)) as copy:
                connection.connection.backup(copy)
            self.stdout.write(f"Copied the database to {path} before upgrading it.")
        call_command("migrate", verbosity=0)

    def _choose_address(self, host: str, port: int) -> str:
        if settings.SITE_URL:
            return settings.SITE_URL
        if host in ("0.0.0.0", "::"):
            self.stdout.write("Set RECSITE_URL to the address that other machines will use.")
            return f"http://127.0.0.1:{port}"
        address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        os.environ["RECSITE_URL"] = address
        return address


def _prepare_admin() -> str:
    """Say how to sign in, making the first administrator if there is none."""
    admin = User.objects.filter(is_superuser=True).order_by("pk").first()
    if admin:
        return f"Sign in as {admin}. Lost the password? Run: {_reset_command(admin)}"
    name = "admin"
    while User.objects.filter(username=name).exists():
        name = f"admin-{secrets.token_hex(2)}"
    password = secrets.token_urlsafe(12)
    User.objects.create_superuser(name, password=password)
    return f"Sign in as {name} with the password {password} (shown only this once)"


def _reset_command(admin: User) -> str:
    program = "recsite" if sys.argv[0].endswith("recsite") else f"{sys.executable} {sys.argv[0]}"
    return (
        f"RECSITE_DATA_DIR={shlex.quote(str(settings.DATA_DIR))} {program} changepassword {admin}"
    )
