"""From networks to the weights by which one rating moves other items' posterior means.

With weights A (row = child) and residuals D, a network's precision is P = (I − A)ᵀ D⁻¹ (I − A).
Given all other nodes, member i has the mean Σ_j x_j · −P[j, i] / P[i, i].
Regressing what came next, rather than everything, on the same nodes adds the drift, P N.
"""

from collections.abc import Iterable

import numba
import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.gaussian.network import GaussianNetwork, Links
from recommender.engine.gaussian.selection import select_strongest
from recommender.engine.mapping import MappingTable
from recommender.engine.structure import NO_PARENT

WIDTH = 200  # links kept for each evidence item
CONTEXT_WIDTH = 64  # of those, from one network in which it is only context
STRIP = 128


def derive_links(
    nodes: Array,
    is_member: Array,
    parents: Array,
    weights: Array,
    residuals: Array,
    follows: Array | None,
) -> tuple[Links, Links]:
    """Return the links from the members, and those from the context."""
    # Each row of (I − A) / √D, as its positions and values.
    families = np.column_stack([np.arange(len(nodes), dtype=np.int32), parents])
    loadings = np.column_stack([np.ones_like(residuals), -weights]) / np.sqrt(residuals)[:, None]
    members = np.flatnonzero(is_member).astype(np.uint32)
    precision = _multiply_out(families, loadings)
    drift = np.empty((len(nodes), 0), np.float32)
    if follows is not None:
        drift = _apply_precision(families, loadings, follows, members)

    def extract(rows: Array, width: int) -> Links:
        links = _allocate(nodes[rows], 1 if follows is None else 2, min(width, len(members)))
        targets = nodes[members].astype(np.int32)
        _extract(precision, drift, rows, members, targets, links.targets, links.weights)
        return links

    return extract(np.flatnonzero(is_member), WIDTH), extract(
        np.flatnonzero(~is_member), CONTEXT_WIDTH
    )


def average_links(networks: Iterable[GaussianNetwork], mapping: MappingTable, dated: bool) -> Links:
    """Average each target's weights over the networks in which it is a member, one at a time."""
    shares = np.bitwise_count(mapping.bits).sum(axis=1, dtype=np.float32).clip(1)
    merged = _allocate(np.arange(len(shares)), 2 if dated else 1, min(WIDTH, len(shares)))
    for network in networks:
        for part in (network.member_links, network.context_links):
            _merge(part.sources, part.targets, part.weights, shares, merged.targets, merged.weights)
    return merged


def _allocate(sources: Array, layers: int, width: int) -> Links:
    shape = (len(sources), width)
    weights = np.zeros((layers, *shape), np.float32)
    return Links(sources.astype(np.int32), np.zeros(shape, np.int32), weights)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _keep(row: int, size: int, targets: Array, sums: Array, kept: Array, weights: Array) -> None:
    """Write the strongest of the first `size` candidates, (layers, size) sums, into a row."""
    strengths = np.zeros(size, np.float32)
    for layer in range(len(sums)):
        for k in range(size):
            strengths[k] += abs(sums[layer, k])
    chosen = np.empty(kept.shape[1] + 1, np.uint32)
    for k in range(select_strongest(strengths, chosen)):
        kept[row, k] = targets[chosen[k]]
        for layer in range(len(sums)):
            weights[layer, row, k] = sums[layer, chosen[k]]


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _extract(
    precision: Array,
    drift: Array,
    rows: Array,
    members: Array,
    targets: Array,
    kept: Array,
    weights: Array,
) -> None:
    sums = np.empty((len(weights), len(members)), np.float32)
    scales = np.empty(len(members), np.float32)
    for k in range(len(members)):
        scales[k] = -1 / precision[members[k], members[k]]
    for number, row in enumerate(rows):
        for k in range(len(members)):
            sums[0, k] = precision[row, members[k]] * scales[k] * (members[k] != row)
        for k in range(drift.shape[1]):
            sums[1, k] = drift[row, k] * (members[k] != row)
        _keep(number, len(members), targets, sums, kept, weights)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _merge(
    sources: Array, targets: Array, parts: Array, shares: Array, kept: Array, weights: Array
) -> None:
    """Add one network's links to those kept so far, and keep the strongest of both."""
    slots = np.full(len(kept), -1, np.int32)
    found = np.empty(kept.shape[1] + targets.shape[1], np.int32)
    sums = np.empty((len(weights), len(found)), np.float32)
    for row, item in enumerate(sources):
        size = 0
        while size < kept.shape[1] and (weights[0, item, size] or weights[-1, item, size]):
            found[size], slots[kept[item, size]] = kept[item, size], size
            sums[0, size], sums[-1, size] = weights[0, item, size], weights[-1, item, size]
            weights[0, item, size] = weights[-1, item, size] = 0
            size += 1
        for k in range(targets.shape[1]):
            target = targets[row, k]
            if slots[target] < 0:
                slots[target], found[size] = size, target
                sums[0, size] = sums[-1, size] = 0
                size += 1
            for layer in range(len(sums)):
                sums[layer, slots[target]] += parts[layer, row, k] / shares[target]
        _keep(item, size, found, sums, kept, weights)
        for slot in range(size):
            slots[found[slot]] = -1


@numba.njit(cache=True, nogil=True, fastmath=True)
def _multiply_out(families: Array, loadings: Array) -> Array:
    precision = np.zeros((len(families), len(families)), np.float32)
    for row in range(len(families)):
        size = (families[row] != NO_PARENT).sum()
        for a in range(size):
            sums, loading = precision[families[row, a]], loadings[row, a]
            for b in range(size):
                sums[np.uint32(families[row, b])] += loading * loadings[row, b]
    return precision


@numba.njit(cache=True, nogil=True, fastmath=True)
def _apply_precision(families: Array, loadings: Array, right: Array, columns: Array) -> Array:
    """P · right[:, columns], through P's sparse factor, in strips that fit the cache."""
    product = np.empty((len(families), len(columns)), np.float32)
    sizes = (families != NO_PARENT).sum(axis=1)
    strip = np.zeros((len(families), STRIP), np.float32)
    sums = np.zeros_like(strip)
    residual = np.empty(STRIP, np.float32)
    for left in range(0, len(columns), STRIP):
        width = min(STRIP, len(columns) - left)
        for row in range(len(families)):
            for j in range(width):
                strip[row, j], sums[row, j] = right[row, columns[left + j]], 0
        for row in range(len(families)):
            residual[:] = 0
            for a in range(sizes[row]):
                node, loading = np.uint32(families[row, a]), loadings[row, a]
                for j in range(STRIP):
                    residual[j] += loading * strip[node, j]
            for a in range(sizes[row]):
                node, loading = np.uint32(families[row, a]), loadings[row, a]
                for j in range(STRIP):
                    sums[node, j] += loading * residual[j]
        for row in range(len(families)):
            for j in range(width):
                product[row, left + j] = sums[row, j]
    return product
