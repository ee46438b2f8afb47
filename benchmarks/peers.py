import numpy as np
from implicit.als import AlternatingLeastSquares
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

from recommender.engine.data.matrix import RatingMatrix


def to_csr(matrix: RatingMatrix) -> sparse.csr_matrix:
    return sparse.csr_matrix(matrix.strengths, copy=True).sorted_indices()


def fit_als(ratings: sparse.csr_matrix) -> AlternatingLeastSquares:
    """On all cores, with BLAS on one thread inside each, as implicit advises."""
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors=128, random_state=0)
        model.fit(ratings, show_progress=False)
    return model


def fit_ease(ratings: sparse.csr_matrix) -> np.ndarray:
    gram = (ratings.T @ ratings).toarray()
    gram[np.diag_indices(len(gram))] += 500
    precision = linalg.inv(gram, overwrite_a=True, check_finite=False)
    precision /= -precision.diagonal().copy()
    np.fill_diagonal(precision, 0)
    return precision
