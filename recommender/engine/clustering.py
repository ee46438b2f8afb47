"""k-means."""

import warnings

import numpy as np

from recommender.engine.arrays import Array

SEEDING_POINTS = 2000  # the time of choosing seeds grows with the square of the clusters


def cluster(points: Array, count: int, iterations: int) -> Array:
    """Return (points, clusters): the distance of each point from each cluster's centre."""
    from scipy.cluster.vq import kmeans2  # slow to import, and often not needed
    from scipy.spatial.distance import cdist

    rng = np.random.default_rng(0)
    sample = rng.permutation(points)[:SEEDING_POINTS]
    # It warns of empty clusters, which there are if fewer points differ than are asked for.
    with warnings.catch_warnings(action="ignore"):
        seeds, _ = kmeans2(sample, count, 1, minit="++", rng=rng)
        centres, _ = kmeans2(points, seeds, iterations, minit="matrix")
    return cdist(points, centres)
