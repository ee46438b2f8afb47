"""K2 for linear-Gaussian nodes."""

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.graph import NO_PARENT
from recommender.engine.kernels import find_largest, kernel

MAX_GAIN = 0.99


def search_parents(
    products: Array, max_parents: int, max_candidates: int, min_gain: float
) -> tuple[Array, Array, Array]:
    """Return the parents, weights and residual sums of squares of nodes in the given order.

    A node's candidates are the earlier nodes most correlated with it. It greedily takes the one
    that most lowers its residual, for as long as that lowers it by over the fraction `min_gain`.
    """
    size = len(products)
    parents = np.full((size, max_parents), NO_PARENT, np.int32)
    weights = np.zeros((size, max_parents), np.float32)
    residuals = np.empty(size, np.float32)
    squares = products.diagonal().copy()
    _search(products, squares, max_candidates, min_gain, parents, weights, residuals)
    return parents, weights, residuals


@kernel(fastmath=True, error_model="numpy")
def _search(
    products: Array,
    squares: Array,
    max_candidates: int,
    min_gain: float,
    parents: Array,
    weights: Array,
    residuals: Array,
) -> None:
    size, max_parents = parents.shape
    gains = np.empty(size, np.float32)
    taken = np.empty(max_parents, np.int64)  # the parents, as positions among the candidates
    # An incremental Cholesky factor: row k is parent k, less what the parents before it explain.
    factor = np.empty((max_parents, max_candidates), np.float32)
    row = np.empty(max_candidates, np.float32)
    covariance = np.empty_like(row)  # of each candidate with the child, given the parents
    variance = np.empty_like(row)  # of each candidate, given the parents
    for child in range(size):
        for j in range(child):
            gains[j] = products[child, j] * products[child, j] / squares[j]
        candidates = find_largest(gains[:child], max_candidates)
        width = len(candidates)
        for j in range(width):
            covariance[j], variance[j] = products[child, candidates[j]], squares[candidates[j]]
            gains[j] = covariance[j] * covariance[j] / variance[j]
        residual, count = squares[child], 0
        while count < min(max_parents, width):
            best = np.argmax(gains[:width])
            # Sums that leave out rare pairs could otherwise promise more than there is to gain.
            if not min_gain * residual < gains[best] < MAX_GAIN * residual:
                break
            residual -= gains[best]
            source = products[candidates[best]]
            for j in range(width):
                row[j] = source[candidates[j]]
            for k in range(count):
                overlap = factor[k, best]
                for j in range(width):
                    row[j] -= overlap * factor[k, j]
            scale = np.float32(1) / np.sqrt(variance[best])
            loading = covariance[best] * scale
            variance[best] = 1e30  # never chosen twice
            for j in range(width):
                factor[count, j] = part = row[j] * scale
                covariance[j] -= loading * part
                variance[j] -= part * part
                gains[j] = covariance[j] * covariance[j] / variance[j]
            taken[count] = best
            parents[child, count], weights[child, count] = candidates[best], loading
            count += 1
        residuals[child] = residual
        for k in range(count - 1, -1, -1):  # back-substitution turns loadings into weights
            weight = weights[child, k]
            for later in range(k + 1, count):
                weight -= factor[k, taken[later]] * weights[child, later]
            weights[child, k] = weight / factor[k, taken[k]]
