"""What the network explorer shows for a request."""

from typing import Any

from django.http import QueryDict

from ratings.models import Scale
from recommender.exploring import Edge, Node, OpenNetwork

GRAPHED_EDGES = 36
NEIGHBOURS = 12
RISERS, FALLERS = 12, 4
MAX_SUPPOSED = 30


def explore(network: OpenNetwork, query: QueryDict) -> dict[str, Any]:
    """Return the page's context. In the query, `node` and `rating` pairs are "what if" ratings."""
    nodes = {str(node.position): node for node in network.nodes}
    focus = nodes.get(query.get("focus", ""))
    if focus:
        edges = network.list_parents(focus, NEIGHBOURS) + network.list_children(focus, NEIGHBOURS)
    else:
        edges = network.list_strongest(GRAPHED_EDGES)
    choices = {f"{choice:g}": choice for choice in reversed(Scale.load().choices)}
    pairs = zip(query.getlist("node")[:MAX_SUPPOSED], query.getlist("rating"), strict=False)
    supposed = {
        nodes[node]: rating for node, rating in pairs if node in nodes and rating in choices
    }
    moves = network.suppose([(node, choices[rating]) for node, rating in supposed.items()])
    if len(moves) > RISERS + FALLERS:
        moves = moves[:RISERS] + moves[-FALLERS:]
    return {
        "members": sorted((n for n in network.nodes if n.is_member), key=lambda n: n.title.lower()),
        "focus": focus,
        "edges": edges,
        "graph": _to_elements(edges, focus),
        "choices": list(choices),
        "supposed": supposed,
        "moves": moves if supposed else [],
        "peak": max([0, *(move.after for move in moves)]) or 1,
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
