"""Low-rank item embeddings, from truncated SVDs of the rating matrix."""

import numpy as np
from scipy import linalg
from scipy.sparse import sparray

from recommender.engine.arrays import Array
from recommender.engine.data.history import KIND_WEIGHTS
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.data.privacy import MIN_PEOPLE, PEOPLE_PER_TASTE

AUDIENCE_RANK = 16
POWER_ITERATIONS = 4


def learn_tastes(matrix: RatingMatrix, rank: int) -> Array:
    """Return T, (items, rank), such that x T Tᵀ √counts is a history x smoothed to that rank."""
    damping = matrix.counts.clip(1).astype(np.float32) ** -0.25  # or popular items would dominate
    damping *= _count_contributors(matrix) > MIN_PEOPLE - 0.5
    damped = matrix.to_sparse(matrix.strengths.data * damping[matrix.items])
    rank = min(rank, matrix.user_count // PEOPLE_PER_TASTE)
    return find_singular_vectors(damped, rank) * damping[:, None]


def _count_contributors(matrix: RatingMatrix) -> Array:
    """Return the effective number of people, (Σc)² / Σc², behind each item's tastes.

    Each rater adds their other ratings, a vector of length c = √(how many). So if the rest have
    rated little else, an item's tastes are those of one long history.
    """
    weights = KIND_WEIGHTS[matrix.kinds]
    squared = weights**2 * matrix.has_enough_raters[matrix.items]
    others = np.bincount(matrix.users, squared)[matrix.users] - weights**2
    lengths = weights * np.sqrt(others.clip(0))
    total, squares = (
        np.bincount(matrix.items, x, matrix.item_count) for x in (lengths, lengths**2)
    )
    return total**2 / squares.clip(1e-3)


def learn_audiences(matrix: RatingMatrix) -> Array:
    """Return (items, rank) unit vectors, which are close for items that the same people rate."""
    degrees = matrix.counts[matrix.items] * np.diff(matrix.starts)[matrix.users]
    normalised = matrix.to_sparse((degrees**-0.5).astype(np.float32))
    vectors = normalised.T @ (normalised @ find_singular_vectors(normalised, AUDIENCE_RANK))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)


def find_singular_vectors(matrix: sparray, rank: int) -> Array:
    """Return the leading right singular vectors, as (columns, rank), by randomised SVD.

    SciPy's solvers refuse small or deficient matrices, and scikit-learn takes a second to import.
    """
    size = min(rank + 8, *matrix.shape)
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], size), np.float32)
    for _ in range(POWER_ITERATIONS):
        # LU keeps the vectors from all converging on the first.
        basis = linalg.lu(matrix.T @ (matrix @ basis), permute_l=True)[0]
    basis = linalg.qr(basis, mode="economic")[0]
    image = matrix @ basis
    rotation = np.linalg.eigh(image.T @ image)[1]
    return basis @ rotation[:, ::-1][:, :rank]
