"""From networks to the weights by which one rating moves other items' posterior means.

With weights A (row = child) and residuals D, a network's precision is P = (I − A)ᵀ D⁻¹ (I − A).
Given all other nodes, member i has the mean Σ_j x_j · −P[j, i] / P[i, i].
Regressing what came next, rather than everything, on the same nodes adds the drift, P N.
"""

from collections.abc import Sequence

import numba
import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.gaussian.network import GaussianNetwork, Links
from recommender.engine.gaussian.selection import select_strongest
from recommender.engine.structure import NO_PARENT

WIDTH = 200  # links kept for each evidence item


def derive_links(
    nodes: Array,
    members: Array,
    parents: Array,
    weights: Array,
    residuals: Array,
    follows: Array | None,
) -> Links:
    """`members` are positions among the nodes."""
    # Each row of (I − A) / √D, as its positions and values.
    families = np.column_stack([np.arange(len(nodes), dtype=np.int32), parents])
    loadings = np.column_stack([np.ones_like(residuals), -weights]) / np.sqrt(residuals)[:, None]
    precision = _multiply_out(families, loadings)
    drift = np.empty((len(nodes), 0), np.float32)
    if follows is not None:
        drift = _apply_precision(families, loadings, follows.take(members, axis=1))
    links = _allocate(1 if follows is None else 2, len(nodes), len(members))
    targets = nodes[members].astype(np.int32)
    _extract(precision, drift, members.astype(np.uint32), targets, links.targets, links.weights)
    return links


def average_links(networks: Sequence[GaussianNetwork], item_count: int) -> Links:
    """Average each target's weights over the networks in which it is a member."""
    shares = np.bincount(np.concatenate([n.members for n in networks]), minlength=item_count)
    sources = np.concatenate([network.nodes for network in networks])
    widths = np.concatenate([np.full(len(n.nodes), n.links.targets.shape[1]) for n in networks])
    order = np.argsort(sources, kind="stable")
    layers = len(networks[0].links.weights)
    weights = np.hstack([network.links.weights.reshape(layers, -1) for network in networks])
    merged = _allocate(layers, item_count, item_count)
    _merge(
        sources[order].searchsorted(np.arange(item_count + 1)),
        (widths.cumsum() - widths)[order],
        widths[order],
        np.concatenate([network.links.targets.ravel() for network in networks]),
        weights,
        shares,
        merged.targets,
        merged.weights,
    )
    return merged


def _allocate(layers: int, rows: int, target_count: int) -> Links:
    shape = (rows, min(WIDTH, target_count))
    return Links(np.zeros(shape, np.int32), np.zeros((layers, *shape), np.float32))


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
    precision: Array, drift: Array, members: Array, targets: Array, kept: Array, weights: Array
) -> None:
    sums = np.empty((len(weights), len(members)), np.float32)
    scales = np.empty(len(members), np.float32)
    for k in range(len(members)):
        scales[k] = -1 / precision[members[k], members[k]]
    for row in range(len(precision)):
        for k in range(len(members)):
            sums[0, k] = precision[row, members[k]] * scales[k] * (members[k] != row)
        for k in range(drift.shape[1]):
            sums[1, k] = drift[row, k] * (members[k] != row)
        _keep(row, len(members), targets, sums, kept, weights)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _merge(
    starts: Array,
    offsets: Array,
    widths: Array,
    targets: Array,
    parts: Array,
    shares: Array,
    kept: Array,
    weights: Array,
) -> None:
    """Item i's links are the stretches starts[i]:starts[i + 1] of (offsets, widths)."""
    slots = np.full(len(kept), -1, np.int32)
    found = np.empty(len(kept), np.int32)
    sums = np.empty((len(weights), len(kept)), np.float32)
    for item in range(len(kept)):
        size = 0
        for stretch in range(starts[item], starts[item + 1]):
            for at in range(offsets[stretch], offsets[stretch] + widths[stretch]):
                target = targets[at]
                if slots[target] < 0:
                    slots[target], found[size] = size, target
                    sums[0, size] = sums[-1, size] = 0
                    size += 1
                for layer in range(len(sums)):
                    sums[layer, slots[target]] += parts[layer, at] / max(shares[target], 1)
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
def _apply_precision(families: Array, loadings: Array, right: Array) -> Array:
    """P · right, through P's sparse factor."""
    product = np.zeros_like(right)
    residual = np.empty(right.shape[1], np.float32)
    for row in range(len(families)):
        size = (families[row] != NO_PARENT).sum()
        residual[:] = 0
        for a in range(size):
            source, loading = right[families[row, a]], loadings[row, a]
            for j in range(len(residual)):
                residual[j] += loading * source[j]
        for a in range(size):
            sums, loading = product[families[row, a]], loadings[row, a]
            for j in range(len(residual)):
                sums[j] += loading * residual[j]
    return product
