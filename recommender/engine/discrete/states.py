"""A node's states are evenly spaced along the rating scale."""

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.history import is_liked

MAX_STATES = 5


def to_states(levels: Array, state_count: int) -> Array:
    """Round levels, 0 to 1, to the nearest state. A purchase gets the highest."""
    return np.floor(np.fmin(levels, 1) * (state_count - 1) + 0.5).astype(np.uint8)


def state_levels(state_count: int) -> Array:
    return np.linspace(0, 1, state_count)


def liked_states(state_count: int) -> Array:
    return is_liked(state_levels(state_count))
