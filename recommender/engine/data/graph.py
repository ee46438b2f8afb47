"""Both engines keep a graph as (nodes, most parents) positions, padded with NO_PARENT."""

import numpy as np

from recommender.engine.arrays import Array

NO_PARENT = -1


def list_edges(parents: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Return each edge's parent, child and weight."""
    children, slots = np.nonzero(parents != NO_PARENT)
    return parents[children, slots], children, weights[children, slots]
