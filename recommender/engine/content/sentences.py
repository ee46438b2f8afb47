"""Which items are alike by their sentence embeddings."""

import math

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.clustering import cluster
from recommender.engine.content.similarity import MIN_COSINE, NEIGHBOURS
from recommender.engine.sparse import SparseRows

DIMENSIONS = 128
CELL_ITEMS = 1000
PROBES = 4  # cells in which an item may be chosen as a neighbour
MAX_COMPARED = 6000  # items at a time, even if a cell cannot be divided


def reduce_embeddings(embeddings: Array) -> Array:
    """Return unit vectors on the leading principal components. A row of zeros stays so.

    Centring takes out what all of a catalogue's items have in common.
    """
    vectors, has_text = embeddings.astype(np.float32), embeddings.any(axis=1)
    vectors[has_text] -= vectors[has_text].mean(axis=0)
    vectors = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -DIMENSIONS:]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-3)


def find_sentence_neighbours(vectors: Array) -> SparseRows:
    """Return (items, items) cosines, up to NEIGHBOURS in a row, comparing only nearby items."""
    cells, entries = _find_cells(vectors), []
    for cell in np.unique(cells[:, 0]):
        nearby = np.flatnonzero((cells == cell).any(axis=1))
        for others in np.array_split(nearby, math.ceil(len(nearby) / MAX_COMPARED)):
            items, count = others[cells[others, 0] == cell], min(NEIGHBOURS, len(others))
            cosines = vectors[items] @ vectors[others].T
            cosines[np.arange(len(items)), others.searchsorted(items)] = 0
            best = np.argpartition(cosines, -count)[:, -count:]
            values = np.take_along_axis(cosines, best, axis=1)
            entries.append((items.repeat(count), others[best].ravel(), values.ravel()))
    found = SparseRows.build(*map(np.concatenate, zip(*entries, strict=True)))
    return found.select(found.values >= MIN_COSINE)


def _find_cells(vectors: Array) -> Array:
    """Return (items, probes): the k-means clusters nearest to each item, its own first."""
    if len(vectors) <= MAX_COMPARED:
        return np.zeros((len(vectors), 1), int)
    return np.argsort(cluster(vectors, len(vectors) // CELL_ITEMS, 10), axis=1)[:, :PROBES]
