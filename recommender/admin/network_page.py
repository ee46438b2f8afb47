"""What the network explorer shows for a request."""

import math
from typing import Any

from django.http import QueryDict

from ratings.models import Scale
from ratings.writing.opinions import is_scale_fixed
from recommender.exploring import Edge, Node, OpenNetwork

GRAPHED_EDGES = 36
NEIGHBOURS = 12
MOVES = 16
VISIBLE_MOVE = 0.001  # as the page rounds them
MAX_SUPPOSED = 30


def explore(network: OpenNetwork, query: QueryDict) -> dict[str, Any]:
    """Return the page's context. In the query, `node` and `rating` pairs are "what if" ratings."""
    nodes = {str(node.position): node for node in network.nodes}
    focus = nodes.get(query.get("focus", ""))
    if focus:
        parents, children = network.list_parents(focus), network.list_children(focus)
        edges, drawn = parents + children, parents[:NEIGHBOURS] + children[:NEIGHBOURS]
    else:
        edges = drawn = network.list_strongest(GRAPHED_EDGES)
    choices = {f"{choice:g}": choice for choice in reversed(Scale.load().choices)}
    choices = choices if is_scale_fixed() else {"bought": math.nan}
    pairs = zip(query.getlist("node")[:MAX_SUPPOSED], query.getlist("rating"), strict=False)
    supposed = {
        nodes[node]: rating for node, rating in pairs if node in nodes and rating in choices
    }
    moves = network.suppose([(node, choices[rating]) for node, rating in supposed.items()])
    moves = [move for move in moves if move.size >= VISIBLE_MOVE]
    return {
        "members": sorted((n for n in network.nodes if n.is_member), key=lambda n: n.title.lower()),
        "focus": focus,
        "edges": edges,
        "graph": _to_elements(drawn, focus),
        "drawn": len(drawn),
        "choices": list(choices),
        "supposed": supposed,
        "moves": moves[:MOVES],
    }


def _to_elements(edges: list[Edge], focus: Node | None) -> list[dict[str, Any]]:
    """The graph as Cytoscape reads it."""
    nodes = dict.fromkeys(node for edge in edges for node in (edge.parent, edge.child))
    peak = max((abs(edge.weight) for edge in edges), default=0) or 1
    elements: list[dict[str, Any]] = [
        {"id": node.position, "label": node.title, "member": node.is_member, "focus": node == focus}
        for node in nodes
    ]
    elements += [
        {"source": parent.position, "target": child.position, "weight": weight / peak}
        for parent, child, weight in edges
    ]
    return [{"data": data} for data in elements]
