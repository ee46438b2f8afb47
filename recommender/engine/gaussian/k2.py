"""K2 for linear-Gaussian nodes."""

import numba
import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.structure import NO_PARENT


def search_parents(
    products: Array, max_parents: int, min_gain: float
) -> tuple[Array, Array, Array]:
    """Return the parents, weights and residual sums of squares of nodes in the given order.

    Each node greedily takes the earlier node that most lowers its residual, for as long as
    that lowers it by more than the fraction `min_gain`.
    """
    size = len(products)
    parents = np.full((size, max_parents), NO_PARENT, np.int32)
    weights = np.zeros((size, max_parents), np.float32)
    residuals = np.empty(size, np.float32)
    _search(products, products.diagonal().copy(), min_gain, parents, weights, residuals)
    return parents, weights, residuals


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _search(
    products: Array,
    squares: Array,
    min_gain: float,
    parents: Array,
    weights: Array,
    residuals: Array,
) -> None:
    size, max_parents = parents.shape
    # An incremental Cholesky factor: row k is parent k, less what the parents before it explain.
    factor = np.empty((max_parents, size), np.float32)
    covariance = np.empty(size, np.float32)  # of each candidate with the child, given the parents
    variance = np.empty(size, np.float32)  # of each candidate, given the parents
    for child in range(size):
        for j in range(child):
            covariance[j] = products[child, j]
            variance[j] = squares[j]
        residual = squares[child]
        count = 0
        while count < max_parents:
            best, gain = NO_PARENT, np.float32(min_gain * residual)
            for j in range(child):
                if covariance[j] * covariance[j] > gain * variance[j]:
                    best, gain = j, covariance[j] * covariance[j] / variance[j]
            if best == NO_PARENT:
                break
            row = factor[count]
            for j in range(child):
                row[j] = products[best, j]
            for k in range(count):
                overlap = factor[k, best]
                for j in range(child):
                    row[j] -= overlap * factor[k, j]
            scale = np.float32(1) / np.sqrt(variance[best])
            loading = covariance[best] * scale
            for j in range(child):
                row[j] *= scale
                covariance[j] -= loading * row[j]
                variance[j] -= row[j] * row[j]
            variance[best] = 1e30  # never chosen twice
            parents[child, count], weights[child, count] = best, loading
            residual -= gain
            count += 1
        residuals[child] = residual
        for k in range(count - 1, -1, -1):  # back-substitution turns loadings into weights
            for later in range(k + 1, count):
                weights[child, k] -= factor[k, parents[child, later]] * weights[child, later]
            weights[child, k] /= factor[k, parents[child, k]]
