from typing import TYPE_CHECKING

import numpy as np

from recommender.engine.arrays import Array

if TYPE_CHECKING:
    from scipy.sparse import sparray

PASSES = 4


def factorise(matrix: "sparray", rank: int) -> Array:
    """Return the leading right singular vectors, as (columns, rank).

    Subspace iteration from a fixed start: repeatable, and defined for any shape, where SciPy's
    solvers refuse small or deficient matrices and scikit-learn's takes a second to import.
    """
    from scipy import linalg

    size = min(rank + 8, *matrix.shape)
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], size), np.float32)
    for _ in range(PASSES):
        basis = linalg.lu(matrix.T @ (matrix @ basis), permute_l=True)[0]  # keeps them apart
    basis = linalg.qr(basis, mode="economic")[0]
    image = matrix @ basis
    rotation = np.linalg.eigh(image.T @ image)[1]
    return basis @ rotation[:, ::-1][:, :rank]
