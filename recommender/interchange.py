"""Stored networks as pgmpy models and files."""

import re
from pathlib import Path
from typing import Any

from ratings.models import Item
from recommender import storage
from recommender.models import StoredNetwork

SUFFIXES = {"gaussian": ".json", "discrete": ".bif"}


def name_node(external_id: str) -> str:
    """BIF allows few characters, so any other is written as its code point: a/b is item_a_2f_b."""
    return "item_" + re.sub(r"[^A-Za-z0-9]", lambda match: f"_{ord(match[0]):x}_", external_id)


def to_pgmpy(stored: StoredNetwork) -> Any:
    """Return a LinearGaussianBayesianNetwork or a DiscreteBayesianNetwork."""
    network = storage.load_network(stored.run_id, stored.position)
    item_ids = storage.load_item_ids(stored.run_id)[network.nodes].tolist()
    external_ids = dict(Item.objects.filter(pk__in=item_ids).values_list("pk", "external_id"))
    names = [name_node(external_ids[pk]) if pk in external_ids else f"gone_{pk}" for pk in item_ids]
    return network.to_pgmpy(names)


def write_network(stored: StoredNetwork, path: Path) -> None:
    model = to_pgmpy(stored)
    if stored.run.engine == "gaussian":
        model.save(path)
    else:
        from pgmpy.readwrite import BIFWriter

        BIFWriter(model).write(path)
