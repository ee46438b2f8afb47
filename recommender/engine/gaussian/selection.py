import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.compiling import kernel


@kernel()
def select_strongest(strengths: Array, chosen: Array) -> int:
    """Fill `chosen` with the positions of the largest positive float32s; return how many.

    Bisects on the floats' bits, which rise with their values. Counting vectorises, so this is
    several times faster than a partition. `chosen` needs one spare place at its end.
    """
    bits, room = strengths.view(np.int32), len(chosen) - 1
    low, high = -1, 0x7F800000  # at most `room` exceed `high`
    while high - low > 1:
        middle = (low + high) // 2 if low >= 0 else 0  # on sparse data, all positives often fit
        above = 0
        for at in range(len(bits)):
            above += bits[at] > np.int32(middle)
        low, high = (middle, high) if above > room else (low, middle)
        if above == room:
            break
    count = 0
    for at in range(len(bits)):
        chosen[count] = at
        count += bits[at] > high
    for at in range(len(bits) if high and count < room else 0):  # ties take what room is left
        chosen[count] = at
        count += bits[at] == high and count < room
    return count


@kernel(fastmath=True, error_model="numpy")
def keep_strongest(
    row: int, size: int, targets: Array, sums: Array, kept: Array, weights: Array
) -> None:
    """Write the strongest of the first `size` candidates, (layers, size) sums, into a row."""
    strengths = np.zeros(size, np.float32)
    for layer in range(len(sums)):
        for k in range(size):
            strengths[k] += abs(sums[layer, k])
    chosen = np.empty(kept.shape[1] + 1, np.uint32)
    for k in range(select_strongest(strengths, chosen)):
        kept[row, k] = targets[chosen[k]]
        for layer in range(len(sums)):
            weights[layer, row, k] = sums[layer, chosen[k]]
