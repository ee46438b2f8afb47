"""From networks to the weights by which one rating moves other items' posterior means.

With weights A (row = child) and residuals D, a network's precision is P = (I − A)ᵀ D⁻¹ (I − A).
Given all other nodes, member i has the mean Σ_j x_j · −P[j, i] / P[i, i].
Regressing what came next, rather than everything, on the same nodes adds the drift, P N.
"""

import numpy as np
from scipy.sparse import csr_array

from recommender.engine.arrays import Array
from recommender.engine.compiling import kernel
from recommender.engine.gaussian.network import Links
from recommender.engine.gaussian.selection import keep_strongest
from recommender.engine.structure import NO_PARENT

WIDTH = 200  # links kept for each evidence item
CONTEXT_WIDTH = 64  # of those, from one network in which it is only context

Sparse = tuple[Array, Array, Array]  # each row's start, then all columns and values


def derive_links(
    nodes: Array,
    is_member: Array,
    parents: Array,
    weights: Array,
    residuals: Array,
    follows: Array | None,
) -> tuple[Links, Links]:
    """Return the links from the members, and those from the context. This uses up `follows`."""
    factor = _build_factor(parents, weights, residuals)
    members = np.flatnonzero(is_member)
    # The members' columns of P are Fᵀ · right, and those of P N are Fᵀ · drift.
    left, right = factor.T.tocsr(), factor[:, members]
    drift = np.empty((0, 0), np.float32) if follows is None else follows
    _multiply_in_place(_unpack(factor), drift, members.astype(np.uint32))
    scales = -1 / np.bincount(right.indices, right.data**2).astype(np.float32)
    targets = nodes[members].astype(np.int32)

    def extract(rows: Array, width: int) -> Links:
        links = Links.allocate(nodes[rows], 1 if follows is None else 2, min(width, len(members)))
        sides = (_unpack(left[rows]), _unpack(right), drift)
        _extract(*sides, scales, links.sources, targets, links.targets, links.weights)
        return links

    return extract(members, WIDTH), extract(np.flatnonzero(~is_member), CONTEXT_WIDTH)


def _build_factor(parents: Array, weights: Array, residuals: Array) -> csr_array:
    """Return F = (I − A) / √D, so that P = Fᵀ F."""
    families = np.column_stack([np.arange(len(parents), dtype=np.int32), parents])
    loadings = np.column_stack([np.ones_like(residuals), -weights]) / np.sqrt(residuals)[:, None]
    used = families != NO_PARENT
    starts = np.append(0, used.sum(axis=1).cumsum()).astype(np.int32)
    return csr_array((loadings[used], families[used], starts))


def _unpack(matrix: csr_array) -> Sparse:
    return matrix.indptr, matrix.indices.astype(np.uint32), matrix.data


@kernel(fastmath=True, error_model="numpy")
def _extract(
    left: Sparse,
    right: Sparse,
    drift: Array,
    scales: Array,
    sources: Array,
    targets: Array,
    kept: Array,
    weights: Array,
) -> None:
    """Keep the strongest of each row of left · right · scales and left · drift."""
    (starts, children, loadings), (family_starts, members, parts) = left, right
    sums = np.empty((len(weights), len(targets)), np.float32)
    for row, source in enumerate(sources):
        span = slice(starts[row], starts[row + 1])
        sums[:] = 0
        for slot in range(span.start, span.stop):
            child, loading = children[slot], loadings[slot]
            for at in range(np.uint32(family_starts[child]), np.uint32(family_starts[child + 1])):
                sums[0, members[at]] += loading * parts[at]
        for k in range(len(targets)):
            sums[0, k] *= scales[k] * (targets[k] != source)
        if len(drift):
            _add_rows(sums[1], drift, children[span], loadings[span])
            for k in range(len(targets)):
                sums[1, k] *= targets[k] != source
        keep_strongest(row, len(targets), targets, sums, kept, weights)


@kernel(fastmath=True)
def _multiply_in_place(factor: Sparse, table: Array, columns: Array) -> None:
    """Overwrite the table's first columns with factor · table[:, columns]."""
    starts, families, loadings = factor
    total = np.empty(len(columns), np.float32)
    for row in table:
        for k in range(len(columns)):
            row[k] = row[columns[k]]
    for child in range(len(table) - 1, -1, -1):  # its parents come earlier, so are still intact
        span = slice(starts[child], starts[child + 1])
        total[:] = 0
        _add_rows(total, table, families[span], loadings[span])
        for k in range(len(columns)):
            table[child, k] = total[k]


@kernel(fastmath=True, inline="always")
def _add_rows(total: Array, table: Array, rows: Array, weights: Array) -> None:
    """total += Σ_k weights[k] · table[rows[k]]. Four at a time, or storing it would dominate."""
    whole = len(rows) // 4 * 4
    for k in range(0, whole, 4):
        a, b, c, d = table[rows[k]], table[rows[k + 1]], table[rows[k + 2]], table[rows[k + 3]]
        p, q, r, s = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for j in range(len(total)):
            total[j] += p * a[j] + q * b[j] + r * c[j] + s * d[j]
    for k in range(whole, len(rows)):
        a, p = table[rows[k]], weights[k]
        for j in range(len(total)):
            total[j] += p * a[j]
