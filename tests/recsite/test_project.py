import re
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from django.core.mail import mailers
from django.core.management import call_command
from django.core.management.base import CommandError, SystemCheckError
from django.db import connection

import recsite
from recsite.models import ApiKey
from recsite.operations.environment import read_mailer


def test_no_migration_is_pending(manage):
    assert "No changes" in manage("makemigrations", "--check", "--dry-run")


def test_a_web_process_loads_no_heavy_library():
    code = "import sys, recsite.wsgi, recsite.urls; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "recommender.serving.lists" in loaded
    assert not {"numba", "pandas", "pgmpy", "scipy", "sklearn"} & set(loaded)


def test_only_the_hash_of_a_key_is_stored(manage):
    secret = manage("create_api_key", "shop").splitlines()[-1]
    assert secret not in str(ApiKey.objects.values().get())
    assert ApiKey.find(secret).name == "shop"


def test_an_sqlite_that_would_lose_data_is_refused(monkeypatch):
    monkeypatch.setattr(connection, "vendor", "sqlite")
    monkeypatch.setattr(connection, "get_database_version", lambda: (3, 34, 1))
    with pytest.raises(SystemCheckError, match=r"SQLite 3\.37 or later .* this is 3\.34\.1"):
        call_command("import_items", "items.csv", skip_checks=False)


def test_every_library_that_the_source_imports_is_required():
    def normalise(name):
        return name.lower().replace("_", "-")

    root = Path(recsite.__file__).parent.parent
    listed = "".join(path.read_text() for path in root.glob("requirements*.txt"))
    required = set(map(normalise, re.findall(r"^[\w-]+", listed, re.M)))
    packages = ["placements", "ratings", "recommender", "recsite"]
    source = "".join(path.read_text() for name in packages for path in (root / name).rglob("*.py"))
    imported = set(re.findall(r"^ *(?:from (?=\S+ import)|import )(\w+)", source, re.M))
    providers = packages_distributions()
    missing = {
        name
        for name in imported - {*packages, *sys.stdlib_module_names}
        if name in providers and not required & set(map(normalise, providers[name]))
    }
    assert "numpy" in imported and not missing


def test_the_mail_address_configures_djangos_mailer(settings, monkeypatch):
    monkeypatch.setenv("EMAIL_URL", "smtp+tls://club:p%40ss@mail.example:2525")
    settings.MAILERS = {"default": read_mailer()}
    mailer = mailers.default
    given = (mailer.host, mailer.port, mailer.username, mailer.password, mailer.use_tls)
    assert given == ("mail.example", 2525, "club", "p@ss", True)


@pytest.mark.parametrize("count", ["0", "-1", "x"])
@pytest.mark.parametrize("command", [["up"], ["start", "web"]])
def test_a_number_of_processes_must_be_positive(command, count):
    with pytest.raises(CommandError, match="--processes: must be a whole number of at least 1"):
        call_command(*command, f"--processes={count}")
