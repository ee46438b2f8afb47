from implicit.als import AlternatingLeastSquares
from scipy import sparse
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
