"""From items' terms, and the site's ratings if it has enough, to all that content can tell."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from recommender.engine.arrays import Array
from recommender.engine.content.neighbours import find_neighbours
from recommender.engine.content.sentences import find_sentence_neighbours, reduce_embeddings
from recommender.engine.content.similarity import Similarity, build_index, to_links
from recommender.engine.content.terms import DEFAULT_SHARES, PARTS, Terms, vectorise
from recommender.engine.data.catalogue import Names
from recommender.engine.data.embeddings import learn_tastes
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.sparse import SparseRows

TASTE_RANK = 32
SHARE_PRIOR = 30  # terms' worth of belief in a part's default share
MIN_SHARE = 0.02
RIDGE = 2.0
MAX_EXAMPLES = 20_000  # items that a regression learns from
MAX_ITERATIONS = 20
SENTENCE_SHARE = 0.25  # of their kernel in the links, where that of the terms has 1
SENTENCE_SCALE = 0.5  # of their vectors in a regression


class Descriptions(NamedTuple):
    """What the catalogue says of its items."""

    terms: Terms = Terms()
    names: Names = Names()
    embeddings: Array | None = None  # (items, dimensions), with zeros for an item that has no text


@dataclass(frozen=True, eq=False)
class Content:
    similarity: Similarity = field(default_factory=Similarity)
    vectors: SparseRows = field(default_factory=SparseRows)  # (items, terms that several have)
    names: Names = field(default_factory=Names)
    sentences: Array | None = None  # (items, dimensions) unit vectors

    def select(self, items: Array, item_count: int) -> Content:
        """Keep some of the items, numbered by their places among them."""
        numbers = np.full(item_count, -1)
        numbers[items] = np.arange(len(items))
        sources, targets, weights = self.similarity.links.take(items)
        kept = numbers[targets] >= 0
        links = SparseRows.build(sources[kept], numbers[targets[kept]], weights[kept])
        vectors = SparseRows.build(*self.vectors.take(items))
        sentences = None if self.sentences is None else self.sentences[items]
        return Content(Similarity(links), vectors, self.names.select(items), sentences)

    def predict(self, known: Array, values: Array, item_count: int) -> Array:
        """Given (known items, n) values, return (items, n) by kernel ridge regression.

        It learns from the first of the known items, so those should be the best known.
        """
        parts = [self.vectors.to_scipy(item_count, self.vectors.columns.max(initial=0) + 1)]
        if self.sentences is not None:
            parts.append(self.sentences * SENTENCE_SCALE)
        examples = [part[known[:MAX_EXAMPLES]] for part in parts]
        values = values[:MAX_EXAMPLES].astype(np.float32)

        def combine(items: list[Any], duals: Array) -> Array:
            """Return the kernel of these items and the examples, times the duals."""
            duals = duals.reshape(values.shape)
            return np.sum([x @ (y.T @ duals) for x, y in zip(items, examples, strict=True)], axis=0)

        def apply(duals: Array) -> Array:
            return combine(examples, duals).ravel() + RIDGE * duals

        system = LinearOperator((values.size, values.size), apply, dtype=np.float32)
        return combine(parts, cg(system, values.ravel(), rtol=0.01, maxiter=MAX_ITERATIONS)[0])


def learn_content(descriptions: Descriptions, matrix: RatingMatrix) -> Content:
    terms, names, embeddings = descriptions
    shares = learn_shares(terms, matrix)
    vectors, vocabulary = vectorise(terms, shares)
    shared = vectors.select(vocabulary.counts[vectors.columns] > 1)
    kernel, sentences = _raise(find_neighbours(shared), 2), None
    if embeddings is not None:
        sentences = reduce_embeddings(embeddings)
        by_meaning = _raise(find_sentence_neighbours(sentences), 3)
        kernel = _add_kernels(kernel, by_meaning, matrix.item_count)
    links, densities = to_links(kernel, np.ones(matrix.item_count))
    similarity = Similarity(links, densities, shares, vocabulary, build_index(vectors))
    return Content(similarity, shared, names, sentences)


def _raise(cosines: SparseRows, power: int) -> SparseRows:
    return replace(cosines, values=cosines.values**power)


def _add_kernels(by_terms: SparseRows, by_meaning: SparseRows, size: int) -> SparseRows:
    one, other = (kernel.to_scipy(size, size).copy() for kernel in (by_terms, by_meaning))
    total = (one.maximum(one.T) + SENTENCE_SHARE * other.maximum(other.T)).tocoo()
    return SparseRows.build(total.row, total.col, total.data)


def learn_shares(terms: Terms, matrix: RatingMatrix) -> Array:
    """Return how much each Part counts: the mean cosine of the tastes of items that share a term.

    Tastes are centred, so it is 0 for a part that says nothing of who likes an item.
    """
    if not len(terms.keys) or not matrix.has_enough_raters.any():
        return DEFAULT_SHARES
    tastes = learn_tastes(matrix, TASTE_RANK)
    lengths = np.linalg.norm(tastes, axis=1, keepdims=True)
    is_known = lengths[:, 0] > 0
    tastes = tastes / lengths.clip(1e-9)
    tastes -= tastes.sum(axis=0) / max(is_known.sum(), 1)
    items, keys = terms.items[is_known[terms.items]], terms.keys[is_known[terms.items]]
    keys, rows, counts = np.unique(keys, return_inverse=True, return_counts=True)
    having = csr_array((np.ones(len(rows), np.float32), (rows, items)), (len(keys), len(tastes)))
    having, parts, counts = having[counts > 1], keys[counts > 1] % PARTS, counts[counts > 1]
    # Over the pairs of a term's items, Σ a · b = |Σ a|² − Σ |a|².
    products = ((having @ tastes) ** 2).sum(axis=1) - having @ (tastes**2).sum(axis=1)
    totals = np.bincount(parts, products / (counts * (counts - 1.0)), PARTS)
    sizes = np.bincount(parts, minlength=PARTS)
    return ((totals + SHARE_PRIOR * DEFAULT_SHARES) / (sizes + SHARE_PRIOR)).clip(MIN_SHARE)
