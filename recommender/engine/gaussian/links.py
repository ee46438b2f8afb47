"""From networks to the weights by which one rating moves other items' posterior means.

With weights A (row = child) and residuals D, a network's precision is P = (I − A)ᵀ D⁻¹ (I − A).
Given all other nodes, member i has the mean Σ_j x_j · −P[j, i] / P[i, i].
Regressing what came next, rather than everything, on the same nodes adds the drift, P N.
"""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array

from recommender.engine.arrays import Array
from recommender.engine.data.graph import NO_PARENT
from recommender.engine.data.mapping import MappingTable
from recommender.engine.gaussian.network import GaussianNetwork, Links
from recommender.engine.kernels import find_largest, kernel

WIDTH = 200  # links kept for each evidence item
CONTEXT_WIDTH = 64  # of those, from one network in which it is only context


def derive_links(
    nodes: Array,
    is_member: Array,
    parents: Array,
    weights: Array,
    residuals: Array,
    follows: Array | None,
) -> tuple[Links, Links]:
    """Return a network's strongest links to its members: from members, and from the context."""
    factor = _build_factor(parents, weights, residuals)
    transposed = factor.T.tocsr()
    members = np.flatnonzero(is_member)
    diagonal = members, np.arange(len(members))
    precision = transposed @ factor[:, members].toarray()
    layers = [precision / -precision[diagonal]]
    if follows is not None:
        layers.append(transposed @ (factor @ follows.take(members, axis=1)))
    for layer in layers:
        layer[diagonal] = 0  # no item is evidence for itself

    def select(rows: Array, width: int) -> Links:
        targets = np.broadcast_to(nodes[members], (len(rows), len(members)))
        candidates = Links(nodes[rows], targets, np.array([layer[rows] for layer in layers]))
        return _prune(candidates, min(width, len(members)))

    return select(members, WIDTH), select(np.flatnonzero(~is_member), CONTEXT_WIDTH)


def average_links(networks: Iterable[GaussianNetwork], mapping: MappingTable, dated: bool) -> Links:
    """Average each target's weights over the networks in which it is a member.

    Networks are added one at a time, and only the strongest links kept, to bound the memory.
    """
    shares = np.bitwise_count(mapping.bits).sum(axis=1, dtype=np.float32).clip(1)
    width = min(WIDTH, len(shares))
    total = Links.allocate(np.arange(len(shares)), 2 if dated else 1, width)
    for network in networks:
        for links in (network.member_links, network.context_links):
            assert links, "the network has been stripped"
            rows = links.sources
            targets = np.hstack([total.targets[rows], links.targets])
            weights = np.dstack([total.weights[:, rows], links.weights / shares[links.targets]])
            _sum_duplicates(targets, weights, len(shares))
            pruned = _prune(Links(rows, targets, weights), width)
            total.targets[rows], total.weights[:, rows] = pruned.targets, pruned.weights
    return total


def _build_factor(parents: Array, weights: Array, residuals: Array) -> csr_array:
    """Return F = (I − A) / √D, so that P = Fᵀ F."""
    families = np.column_stack([np.arange(len(parents), dtype=np.int32), parents])
    loadings = np.column_stack([np.ones_like(residuals), -weights]) / np.sqrt(residuals)[:, None]
    used = families != NO_PARENT
    starts = np.append(0, used.sum(axis=1).cumsum()).astype(np.int32)
    return csr_array((loadings[used], families[used], starts))


def _prune(links: Links, width: int) -> Links:
    """Keep each source's `width` strongest links."""
    pruned = Links.allocate(links.sources, len(links.weights), width)
    strengths = np.abs(links.weights).sum(axis=0)
    _copy_strongest(strengths, links.targets, links.weights, pruned.targets, pruned.weights)
    return pruned


@kernel()
def _copy_strongest(
    strengths: Array, targets: Array, weights: Array, kept_targets: Array, kept_weights: Array
) -> None:
    for row in range(len(strengths)):
        for place, link in enumerate(find_largest(strengths[row], kept_targets.shape[1])):
            kept_targets[row, place] = targets[row, link]
            for layer in range(len(weights)):
                kept_weights[layer, row, place] = weights[layer, row, link]


@kernel()
def _sum_duplicates(targets: Array, weights: Array, item_count: int) -> None:
    """Where a row has several links to one target, move their weights to the last of them."""
    last = np.empty(item_count, np.int32)
    for row in range(len(targets)):
        for link, target in enumerate(targets[row]):
            last[target] = link
        for link, target in enumerate(targets[row]):
            if last[target] != link:
                for layer in range(len(weights)):
                    weights[layer, row, last[target]] += weights[layer, row, link]
                    weights[layer, row, link] = 0
