from itertools import product

from implicit.als import AlternatingLeastSquares
from implicit.evaluation import ndcg_at_k, train_test_split
from scipy import sparse
from threadpoolctl import threadpool_limits


def fit_als(
    ratings: sparse.csr_matrix, factors: int = 128, **options: float
) -> AlternatingLeastSquares:
    """On all cores, with BLAS on one thread inside each, as implicit advises."""
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors, random_state=0, **options)
        model.fit(ratings, show_progress=False)
    return model


def tune_als(ratings: sparse.csr_matrix) -> AlternatingLeastSquares:
    """Choose among eight settings on a held-out tenth, and fit the best on all the ratings."""
    known, held_out = train_test_split(ratings, 0.9, random_state=0)
    grid = [
        {"factors": factors, "regularization": regularization, "alpha": alpha}
        for factors, regularization, alpha in product((32, 128), (1, 30), (0.3, 1))
    ]

    def score(options: dict) -> float:
        return ndcg_at_k(fit_als(known, **options), known, held_out, show_progress=False)

    return fit_als(ratings, **max(grid, key=score))
