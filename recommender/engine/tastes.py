"""Broad tastes: the few directions along which audiences differ most."""

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.factors import factorise
from recommender.engine.matrix import RatingMatrix
from recommender.engine.privacy import PEOPLE_PER_TASTE
from recommender.engine.starters import Starters

DIRECTION_RANK = 16


def learn_tastes(matrix: RatingMatrix, rank: int) -> Array:
    """Return T, (items, rank), such that x T Tᵀ √counts projects a history x onto the tastes."""
    damping = matrix.counts.clip(1).astype(np.float32) ** -0.25  # or the hits would fill every one
    damping *= matrix.is_common
    rank = min(rank, matrix.user_count // PEOPLE_PER_TASTE)
    damped = matrix.to_sparse(matrix.strengths.data * damping[matrix.items])
    return factorise(damped, rank) * damping[:, None]


def learn_directions(matrix: RatingMatrix) -> Array:
    """Return (items, rank): unit vectors that are close for items with the same audience."""
    balance = matrix.counts[matrix.items] * np.diff(matrix.starts)[matrix.users]
    balanced = matrix.to_sparse((balance**-0.5).astype(np.float32))
    vectors = balanced.T @ (balanced @ factorise(balanced, DIRECTION_RANK))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)


def learn_starters(matrix: RatingMatrix) -> Starters:
    disagreement = 0.1 + matrix.like_shares * (1 - matrix.like_shares)
    worth = matrix.counts * disagreement * matrix.is_common
    return Starters(worth.astype(np.float32), learn_directions(matrix))
