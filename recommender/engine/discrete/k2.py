"""K2 with the Cooper–Herskovits score.

    log g(i, parents) = Σ_j [ log (r − 1)! − log (N_j + r − 1)! + Σ_k log N_jk! ]

for r states, where N_jk users have the parents in configuration j and node i in state k.
"""

import numpy as np
from scipy.special import gammaln

from recommender.engine.arrays import Array
from recommender.engine.data.graph import NO_PARENT
from recommender.engine.discrete.network import MAX_PARENTS
from recommender.engine.kernels import kernel


def search_parents(states: Array, state_count: int, allowed: Array) -> Array:
    """Return (nodes, 2) parents, the later first, for (nodes, users) states in K2's order.

    Only the edges that are true in `allowed`, (nodes, nodes), are tried.
    A second parent must already be adjacent to the first. That keeps the treewidth at two
    whatever the data; left free, it reaches about thirty, and exact inference is impossible.
    """
    log_factorials = gammaln(np.arange(1, states.shape[1] + state_count + 1))
    parents = np.full((len(states), MAX_PARENTS), NO_PARENT, np.int32)
    _search(to_bit_sets(states, state_count), log_factorials, allowed, parents)
    return parents


def to_bit_sets(states: Array, state_count: int) -> Array:
    """Return (nodes + 1, states, words): who has each node in each state.

    The last row, which NO_PARENT indexes, has everyone in state 0.
    """
    nodes, users = states.shape
    flags = np.zeros((nodes + 1, state_count, users + -users % 64), bool)
    flags[:-1, :, :users] = states[:, None] == np.arange(state_count)[:, None]
    flags[-1, 0, :users] = True
    return np.packbits(flags, axis=-1).view(np.uint64)


@kernel()
def count_family(sets: Array, child: int, first: int, second: int) -> Array:
    """Return N[first's state, second's state, child's state]. A missing parent has one state."""
    _, r, words = sets.shape
    shape = (1 if first == NO_PARENT else r, 1 if second == NO_PARENT else r, r)
    counts = np.empty(shape, np.int64)
    for a, b, x in np.ndindex(shape):
        users = 0
        for w in range(words):
            users += _count_bits(sets[first, a, w] & sets[second, b, w] & sets[child, x, w])
        counts[a, b, x] = users
    return counts


@kernel()
def _count_bits(word: np.uint64) -> int:
    """Return the number of set bits. numba has no popcount, but compiles this loop to one."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count


@kernel()
def score_family(counts: Array, log_factorials: Array) -> float:
    r = counts.shape[-1]
    score = 0.0
    for row in counts.reshape(-1, r):
        score += log_factorials[r - 1] - log_factorials[row.sum() + r - 1]
        for count in row:
            score += log_factorials[count]
    return score


@kernel()
def _search(sets: Array, log_factorials: Array, allowed: Array, parents: Array) -> None:
    for child in range(len(parents)):
        chosen = parents[child]
        alone = count_family(sets, child, NO_PARENT, NO_PARENT)
        best = score_family(alone, log_factorials)
        for slot in range(MAX_PARENTS):
            held = chosen[0]  # NO_PARENT on the first round
            for other in range(child):
                adjacent = slot == 0 or held in parents[other] or other in parents[held]
                if adjacent and allowed[child, other]:
                    counts = count_family(sets, child, other, held)
                    score = score_family(counts, log_factorials)
                    if score > best + 1e-9:
                        best, chosen[slot] = score, other
            if chosen[slot] == NO_PARENT:
                break
        if chosen[1] > chosen[0]:
            chosen[0], chosen[1] = chosen[1], chosen[0]
