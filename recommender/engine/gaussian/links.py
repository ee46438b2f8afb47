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
DRIFT = 0.75  # the weight of what people tend to rate next, rather than before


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
    members = np.flatnonzero(is_member)
    own = factor[:, members].tocoo()
    precisions = np.bincount(own.col, own.data**2, len(members))  # the diagonal of P
    if follows is None:
        halfway = np.zeros(own.shape, np.float32)
    else:
        halfway = (DRIFT * factor) @ follows.take(members, axis=1)
    halfway[own.row, own.col] -= own.data / precisions[own.col]
    dense = factor.T.tocsr() @ halfway
    dense[members, np.arange(len(members))] = 0  # no item is evidence for itself

    def select(rows: Array, width: int) -> Links:
        links = Links.allocate(nodes[rows], min(width, len(members)))
        _prune_rows(dense, rows, nodes[members].astype(np.int32), links.targets, links.weights)
        return links

    return select(members, WIDTH), select(np.flatnonzero(~is_member), CONTEXT_WIDTH)


def average_links(networks: Iterable[GaussianNetwork], mapping: MappingTable) -> Links:
    """Average each target's weights over the networks in which it is a member.

    The result has a row for each item that a network holds. Networks are added one at a time,
    and only the strongest links kept, to bound the memory.
    """
    shares = 1 / np.bitwise_count(mapping.bits).sum(axis=1, dtype=np.float32).clip(1)
    placed = np.flatnonzero(~mapping.is_unplaced)
    total = Links.allocate(placed, min(WIDTH, len(placed)))
    for network in networks:
        for links in (network.member_links, network.context_links):
            assert links, "the network has been stripped"
            rows = placed.searchsorted(links.sources)
            _merge_rows(links.targets, links.weights, shares, rows, total.targets, total.weights)
    return total


def _build_factor(parents: Array, weights: Array, residuals: Array) -> csr_array:
    """Return F = (I − A) / √D, so that P = Fᵀ F."""
    families = np.column_stack([np.arange(len(parents), dtype=np.int32), parents])
    loadings = np.column_stack([np.ones_like(residuals), -weights]) / np.sqrt(residuals)[:, None]
    used = families != NO_PARENT
    starts = np.append(0, used.sum(axis=1).cumsum()).astype(np.int32)
    return csr_array((loadings[used], families[used], starts))


@kernel()
def _prune_rows(dense: Array, rows: Array, items: Array, targets: Array, weights: Array) -> None:
    """Fill `targets` and `weights` from some rows of a matrix that has a column for each item."""
    for number, row in enumerate(rows):
        _keep_strongest(items, dense[row], targets[number], weights[number])


@kernel()
def _merge_rows(
    new_targets: Array,
    new_weights: Array,
    shares: Array,
    rows: Array,
    targets: Array,
    weights: Array,
) -> None:
    """Add each row of new links, times their targets' shares, to a row of the others."""
    width = targets.shape[1]
    places = np.full(len(shares), -1, np.int32)  # of each target, among one row's links
    items = np.empty(width + new_targets.shape[1], np.int32)
    sums = np.empty(len(items), np.float32)
    for number, row in enumerate(rows):
        size = 0
        while size < width and weights[row, size]:  # padding comes last
            items[size], sums[size] = targets[row, size], weights[row, size]
            places[items[size]] = size
            size += 1
        for link, item in enumerate(new_targets[number]):
            if places[item] < 0:
                items[size], sums[size], places[item] = item, 0, size
                size += 1
            sums[places[item]] += new_weights[number, link] * shares[item]
        for item in items[:size]:
            places[item] = -1
        _keep_strongest(items, sums[:size], targets[row], weights[row])


@kernel()
def _keep_strongest(items: Array, values: Array, targets: Array, weights: Array) -> None:
    """Fill one row of links with the values of the largest size, and then with padding."""
    targets[:], weights[:] = 0, 0
    for place, link in enumerate(find_largest(np.abs(values), len(targets))):
        targets[place], weights[place] = items[link], values[link]
