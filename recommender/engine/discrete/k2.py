"""K2 with the Cooper–Herskovits score.

    log g(i, parents) = Σ_j [ log (r − 1)! − log (N_j + r − 1)! + Σ_k log N_jk! ]

for r states, where N_jk users have the parents in configuration j and node i in state k.
"""

import numba
import numpy as np
from scipy.special import gammaln

from recommender.engine.arrays import Array
from recommender.engine.discrete.network import MAX_PARENTS
from recommender.engine.structure import NO_PARENT


def search_parents(states: Array, state_count: int) -> Array:
    """Return (nodes, 2) parents, the later first, for (nodes, users) states in K2's order.

    A second parent must already be adjacent to the first. That keeps the treewidth at two
    whatever the data; left free, it reaches about thirty, and exact inference is impossible.
    """
    log_factorials = gammaln(np.arange(1, states.shape[1] + state_count + 1))
    parents = np.full((len(states), MAX_PARENTS), NO_PARENT, np.int32)
    _search(states, state_count, log_factorials, parents)
    return parents


@numba.njit(cache=True, nogil=True)
def count_family(states: Array, state_count: int, child: int, first: int, second: int) -> Array:
    """Return N[first's state, second's state, child's state]. A missing parent is in state 0."""
    counts = np.zeros(state_count**3, np.int32)
    first_stride = 0 if first == NO_PARENT else state_count**2
    second_stride = 0 if second == NO_PARENT else state_count
    a, b, x = states[first], states[second], states[child]
    for user in range(len(x)):
        counts[np.uint32(a[user] * first_stride + b[user] * second_stride + x[user])] += 1
    return counts.reshape(state_count, state_count, state_count)


@numba.njit(cache=True, nogil=True)
def score_family(counts: Array, log_factorials: Array) -> float:
    r = counts.shape[-1]
    score = 0.0
    for row in counts.reshape(-1, r):
        score += log_factorials[r - 1] - log_factorials[row.sum() + r - 1]
        for count in row:
            score += log_factorials[count]
    return score


@numba.njit(cache=True, nogil=True)
def _search(states: Array, state_count: int, log_factorials: Array, parents: Array) -> None:
    for child in range(len(states)):
        chosen = parents[child]
        alone = count_family(states, state_count, child, NO_PARENT, NO_PARENT)
        best = score_family(alone, log_factorials)
        for slot in range(MAX_PARENTS):
            held = chosen[0]  # NO_PARENT on the first round
            for other in range(child):
                if slot == 0 or held in parents[other] or other in parents[held]:
                    counts = count_family(states, state_count, child, other, held)
                    score = score_family(counts, log_factorials)
                    if score > best + 1e-9:
                        best, chosen[slot] = score, other
            if chosen[slot] == NO_PARENT:
                break
        if chosen[1] > chosen[0]:
            chosen[0], chosen[1] = chosen[1], chosen[0]
