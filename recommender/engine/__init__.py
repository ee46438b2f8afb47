"""Arrays in, arrays out. Nothing here knows of Django, the database or users' ids.

Modules that learn load numba and SciPy; those that a web process needs load only NumPy.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from recommender.engine.contract import Engine

ENGINES = ("gaussian", "discrete")
THREADS = min(os.cpu_count() or 1, 4)


def load_engine(name: str) -> "Engine":
    return cast("Engine", import_module(f"{__name__}.{name}.learning"))
