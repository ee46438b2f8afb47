"""A stored network, opened up for people and for pgmpy."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ratings.models import Item, Scale
from recommender import storage
from recommender.engine.arrays import Array, top_k
from recommender.models import StoredNetwork
from recommender.queries import to_levels

SUFFIXES = {"gaussian": ".json", "discrete": ".bif"}


class Node(NamedTuple):
    position: int
    external_id: str | None  # None once the item has been deleted
    title: str
    is_member: bool


class Edge(NamedTuple):
    parent: Node
    child: Node
    weight: float


class Movement(NamedTuple):
    node: Node
    before: float
    after: float

    @property
    def size(self) -> float:
        return abs(self.after - self.before)


class OpenNetwork:
    def __init__(self, stored: StoredNetwork) -> None:
        self.suffix = SUFFIXES[stored.run.engine]
        self.network = storage.load_network(stored.run_id, stored.position)
        self.item_ids = storage.load_item_ids(stored.run_id)[self.network.nodes]
        self.is_member = np.isin(self.network.nodes, self.network.members)
        items = Item.objects.only("external_id", "title").in_bulk(self.item_ids.tolist())
        rows = zip(map(items.get, self.item_ids.tolist()), self.is_member.tolist(), strict=True)
        self.nodes = [
            Node(n, item.external_id if item else None, str(item or "(deleted)"), is_member)
            for n, (item, is_member) in enumerate(rows)
        ]
        self._parents, self._children, self._weights = self.network.list_edges()

    def list_edges(self) -> list[Edge]:
        return self._pick(np.ones(len(self._weights), bool))

    def list_strongest(self, count: int) -> list[Edge]:
        return self._pick(self.is_member[self._parents] & self.is_member[self._children], count)

    def list_parents(self, node: Node) -> list[Edge]:
        return self._pick(self._children == node.position)

    def list_children(self, node: Node) -> list[Edge]:
        return self._pick(self._parents == node.position)

    def suppose(self, ratings: Sequence[tuple[Node, float]]) -> list[Movement]:
        """How the other members' posteriors move under these ratings, the largest move first."""
        positions = np.array([node.position for node, _ in ratings], int)
        levels = to_levels(np.array([value for _, value in ratings]), Scale.load())
        before = self.network.suppose(positions[:0], levels[:0])
        after = self.network.suppose(positions, levels)
        order = np.argsort(-np.abs(before - after), kind="stable")
        order = order[self.is_member[order] & ~np.isin(order, positions)]
        return [Movement(self.nodes[n], before[n], after[n]) for n in order]

    def to_pgmpy(self) -> Any:
        """Return a LinearGaussianBayesianNetwork or a DiscreteBayesianNetwork."""
        return self.network.to_pgmpy([_name(node) for node in self.nodes])

    def write(self, path: Path) -> None:
        """Write a file for pgmpy that marks the context nodes, which are not the group's own."""
        model, context = self.to_pgmpy(), [_name(n) for n in self.nodes if not n.is_member]
        if self.suffix == ".json":
            model.save(path)
            path.write_text(json.dumps(json.loads(path.read_text()) | {"context": context}))
        else:
            from pgmpy.readwrite import BIFWriter

            for name in context:
                model.nodes[name]["context"] = "true"
            BIFWriter(model).write(path)

    def _pick(self, mask: Array, count: int | None = None) -> list[Edge]:
        """The strongest first."""
        found = np.flatnonzero(mask)
        best = found[top_k(np.abs(self._weights[found]), count or len(found))]
        rows = zip(
            self._parents[best], self._children[best], self._weights[best].tolist(), strict=True
        )
        return [Edge(self.nodes[parent], self.nodes[child], w) for parent, child, w in rows]


def _name(node: Node) -> str:
    """Return a node's name for pgmpy, with odd characters as code points: a/b is item_a_2f_b."""
    if node.external_id is None:
        return f"deleted_{node.position}"
    return "item_" + re.sub(r"[^A-Za-z0-9]", lambda m: f"_{ord(m[0]):x}_", node.external_id)
