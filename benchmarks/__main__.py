import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

import django

PARTS = [
    "paper",
    "stars",
    "serving",
    "load",
    "commands",
    "imports",
    "events",
    "content",
    "together",
    "placements",
    "groups",
    "workers",
    "extremes",
    "growth",
    "scale",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument(
    "data",
    type=Path,
    help="a folder with ml-100k, ml-1m, movietweetings, goodbooks and online-retail in it",
)
parser.add_argument("--only", action="append", choices=PARTS)
parser.add_argument(
    "--against",
    type=Path,
    help="another checkout, with its .venv, to time `commands`, `imports` and `load` on",
)
options = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch:
    os.environ.update(RECSITE_DATA_DIR=scratch, DATABASE_URL="", REDIS_URL="")
    os.environ.update(DJANGO_SETTINGS_MODULE="recsite.settings", RECSITE_SECRET_KEY="scratch" * 9)
    django.setup()
    import_module("benchmarks.sites").OTHER_CHECKOUTS.extend(filter(None, [options.against]))
    for part in options.only or PARTS:
        import_module(f"benchmarks.{part}").run(options.data)
