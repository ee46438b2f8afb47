"""Which rare items have terms that draw a site's people.

Five members may have read five different books by one author. None of those books has enough
readers to be counted as popular, but the author has.
"""

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.history import is_disliked
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.data.privacy import MIN_PEOPLE
from recommender.engine.sparse import SparseRows


def measure_term_lifts(vectors: SparseRows, matrix: RatingMatrix) -> Array:
    """Return, for each rare item, the weighted mean of its terms' log lifts; 0 for the others.

    A term's lift is how many people had a rare item with it, over how many would by chance.
    """
    is_rare = ~matrix.has_enough_raters
    terms = vectors.to_scipy(matrix.item_count, vectors.columns.max(initial=0) + 1).copy()
    had = matrix.select(is_rare[matrix.items] & ~is_disliked(matrix.levels))
    people = ((had.to_sparse(np.ones(len(had), np.float32)) @ terms) > 0).sum(axis=0)
    rows = is_rare @ terms.sign() * len(had) / max(is_rare.sum(), 1)
    by_chance = -had.user_count * np.expm1(-rows / max(had.user_count, 1))
    lifts = np.log((people + 1) / (by_chance + 1)) * (people >= MIN_PEOPLE)
    return (terms.power(2) @ lifts * is_rare).astype(np.float32)
