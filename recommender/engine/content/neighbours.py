"""Each item's most similar items, found without comparing all pairs."""

import numpy as np

from recommender.engine.arrays import Array, map_in_threads, slice_up
from recommender.engine.content.similarity import MIN_COSINE, NEIGHBOURS
from recommender.engine.kernels import find_largest, kernel
from recommender.engine.sparse import SparseRows

VISITS = 1500  # for each item, to the other items that have its terms
FINALISTS = 100  # of those, whose cosines are worked out in full
BATCH_ITEMS = 2000


def find_neighbours(vectors: SparseRows) -> SparseRows:
    """Return (items, items) cosines of sparse unit vectors, up to NEIGHBOURS in a row."""
    item_count, by_term = len(vectors.starts) - 1, vectors.transposed
    matrices = [(matrix.starts, matrix.columns, matrix.values) for matrix in (vectors, by_term)]
    found = np.zeros((item_count, NEIGHBOURS), np.int32)
    cosines = np.zeros(found.shape, np.float32)

    def search(rows: slice) -> None:
        _search(*matrices[0], *matrices[1], rows.start, found[rows], cosines[rows])

    if len(vectors):
        list(map_in_threads(search, slice_up(item_count, BATCH_ITEMS)))
    kept = cosines >= MIN_COSINE
    return SparseRows.build(np.nonzero(kept)[0], found[kept], cosines[kept])


@kernel()
def _search(
    starts: Array,
    terms: Array,
    values: Array,
    term_starts: Array,
    term_items: Array,
    term_values: Array,
    first: int,
    found: Array,
    cosines: Array,
) -> None:
    """An item's terms share its VISITS, the rarest first.

    Of a term that too many have, it visits those nearest to itself in the catalogue's order. Taking
    the first, or the most rated, would make them everyone's neighbours.
    """
    sums, own = np.zeros(len(starts) - 1, np.float32), np.zeros(len(term_starts), np.float32)
    visited = np.empty(VISITS, np.int32)
    for row in range(len(found)):
        item, count, left = first + row, 0, VISITS
        entries = np.arange(starts[item], starts[item + 1])
        sizes = term_starts[terms[entries] + 1] - term_starts[terms[entries]]
        for done, place in enumerate(np.argsort(sizes)):
            term, size = terms[entries[place]], min(sizes[place], left // (len(entries) - done))
            own[term], start, end = values[entries[place]], term_starts[term], term_starts[term + 1]
            middle = start + np.searchsorted(term_items[start:end], item)
            start, left = max(min(middle - size // 2, end - size), start), left - size
            for n in range(start, start + size):
                other = term_items[n]
                if other != item:
                    if sums[other] == 0:
                        visited[count], count = other, count + 1
                    sums[other] += own[term] * term_values[n]
        finalists = visited[find_largest(sums[visited[:count]], FINALISTS)]
        exact = np.zeros(len(finalists), np.float32)
        for place, other in enumerate(finalists):
            for n in range(starts[other], starts[other + 1]):
                exact[place] += own[terms[n]] * values[n]
        for place, best in enumerate(find_largest(exact, found.shape[1])):
            found[row, place], cosines[row, place] = finalists[best], exact[best]
        sums[visited[:count]], own[terms[entries]] = 0, 0
