from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.kernel_ridge import KernelRidge

from recommender.engine.blend import CONTENT_FEATURES
from recommender.engine.content import learning, neighbours, sentences
from recommender.engine.content.interest import measure_term_lifts
from recommender.engine.content.learning import Descriptions, learn_content, learn_shares
from recommender.engine.content.similarity import MIN_COSINE, NEIGHBOURS, SCALE
from recommender.engine.content.terms import DEFAULT_SHARES, PARTS, Part, Terms, vectorise
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.fitting import ModelFitter
from recommender.engine.ranking import reasons
from recommender.engine.ranking.scores import Scores
from recommender.engine.settings import Settings
from recommender.engine.sparse import FEW_SUMS, SparseRows
from tests.matrices import from_dense, history, random_matrix


def to_terms(has, part=Part.TITLE):
    items, words = np.nonzero(has)
    return Terms(items, words * PARTS + part)


def random_words(seed, items=30, words=20):
    has = np.random.default_rng(seed).random((items, words)) < 0.2
    has[np.arange(items), np.arange(items) % words] = True
    return has


def dense(rows, height, width):
    return rows.to_scipy(height, width).toarray()


def unrated(items):
    return from_dense(np.full((1, items), np.nan))


@pytest.mark.parametrize("seed", range(3))
def test_vectors_match_scikit_learns_tf_idf(seed):
    has = random_words(seed)
    vectors, _ = vectorise(to_terms(has), DEFAULT_SHARES)
    expected = TfidfTransformer().fit_transform(has * 1.0).toarray()
    assert dense(vectors, *has.shape) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_links_follow_their_formula(seed):
    has = random_words(seed)
    vectors = TfidfTransformer().fit_transform(has * 1.0).toarray()
    cosines = vectors @ vectors.T - np.eye(30)
    kernel = cosines**2 * (cosines >= MIN_COSINE)
    densities = 1 + kernel.sum(axis=1)
    links = learn_content(Descriptions(to_terms(has)), unrated(30)).similarity.links
    expected = SCALE * kernel / np.sqrt(np.outer(densities, densities))
    assert dense(links, 30, 30) == pytest.approx(expected, abs=1e-4)


def test_a_bounded_search_finds_nearly_all_of_the_closest_neighbours():
    rng = np.random.default_rng(0)
    has = rng.random((3000, 1000)) < 1 / np.arange(1, 1001)  # Zipf's law: all have the first word
    vectors, vocabulary = vectorise(to_terms(has), DEFAULT_SHARES)
    full = dense(vectors, 3000, len(vocabulary.keys))
    closest = (full @ full.T - np.eye(3000)).argmax(axis=1)
    found = dense(neighbours.find_neighbours(vectors), 3000, 3000)
    assert (found[np.arange(3000), closest] > 0).mean() > 0.97


def test_identical_items_do_not_all_choose_the_same_neighbours():
    vectors, _ = vectorise(to_terms(np.ones((10_000, 1))), DEFAULT_SHARES)
    assert np.bincount(neighbours.find_neighbours(vectors).columns).max() < 1000


def test_cells_find_nearly_all_of_the_closest_embeddings(monkeypatch):
    monkeypatch.setattr(sentences, "MAX_COMPARED", 900)
    monkeypatch.setattr(sentences, "CELL_ITEMS", 100)
    rng = np.random.default_rng(0)
    points = rng.normal(size=(40, 16)).repeat(50, axis=0) + rng.normal(0, 0.7, (2000, 16))
    vectors = sentences.reduce_embeddings(points)
    closest = (vectors @ vectors.T - np.eye(2000)).argmax(axis=1)
    found = dense(sentences.find_sentence_neighbours(vectors), 2000, 2000)
    assert (found[np.arange(2000), closest] > 0).mean() > 0.97
    assert not found.diagonal().any() and np.count_nonzero(found, axis=1).max() == NEIGHBOURS


@pytest.mark.parametrize(
    ("telling", "idle"), [(Part.CREATOR, Part.TITLE), (Part.TITLE, Part.CREATOR)]
)
def test_the_part_that_predicts_an_audience_gets_the_larger_share(telling, idle):
    rng, items = np.random.default_rng(0), np.arange(300)
    likes = (np.arange(400)[:, None] % 10 == items % 10) & (rng.random((400, 300)) < 0.5)
    keys = np.append(items % 100 * PARTS + telling, rng.permutation(items) % 100 * PARTS + idle)
    shares = learn_shares(Terms(np.tile(items, 2), keys), from_dense(np.where(likes, 1, np.nan)))
    assert shares[telling] > 2 * shares[idle]


def test_predictions_match_scikit_learns_kernel_ridge():
    content = learn_content(Descriptions(to_terms(random_words(0))), unrated(30))
    vectors, known = dense(content.vectors, 30, 20), np.arange(20)
    values = np.random.default_rng(0).normal(size=(20, 3))
    expected = KernelRidge(alpha=learning.RIDGE).fit(vectors[known], values).predict(vectors)
    assert content.predict(known, values, 30) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(("people", "is_lifted"), [(2, False), (3, True)])
def test_an_author_draws_interest_once_three_people_have_read_something_of_theirs(
    people, is_lifted
):
    levels = np.full((3, 40), np.nan)
    levels[np.arange(3) % people, np.arange(3)] = 1
    authors = SparseRows.build(np.arange(40), np.arange(40) // 4)
    lifts = measure_term_lifts(authors, from_dense(levels))
    assert (lifts > 0).tolist() == [is_lifted] * 4 + [False] * 36


def test_the_reasons_share_out_what_content_adds_to_a_score(monkeypatch):
    monkeypatch.setattr(reasons, "MAX_REASONS", 9)
    monkeypatch.setattr(reasons, "MIN_REASON", 0)
    matrix = random_matrix(0, items=30, density=0.05)
    content = learn_content(Descriptions(to_terms(random_words(0))), matrix)
    model = replace(ModelFitter("gaussian", matrix, [], content).fit(Settings()), scorer=None)
    catalogue, items = Catalogue.build([], 30), np.arange(3, 30)
    scores = Scores.compute(model, catalogue, [history({0: 1, 1: 0.75, 2: 1})], False)
    found = reasons.find_reasons(model, catalogue, scores.profiles[0], items)
    shares = [sum(reason.amount for reason in place) for place in found]
    assert any(shares)
    assert shares == pytest.approx(scores.sum_terms(CONTENT_FEATURES, items[None])[0], rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_sparse_rows_agree_with_dense_arrays(seed):
    rng = np.random.default_rng(seed)
    a, b = (rng.random((8, 8)).round(2) * (rng.random((8, 8)) < 0.3) for _ in range(2))
    one, other = (SparseRows.build(*np.nonzero(x), x[x > 0]) for x in (a, b))
    rows, columns = rng.integers(0, 8, 5), rng.permutation(8)[:4]
    assert dense(one.multiply(other), 8, 8) == pytest.approx(a @ b)
    assert dense(one.transposed, 8, 8) == pytest.approx(a.T)
    assert one.look_up(rows, columns) == pytest.approx(a[rows][:, columns])
    assert one.add_up(rows, np.arange(5), 8) == pytest.approx(np.arange(5) @ a[rows])
    assert dense(one.keep_largest(1), 8, 8).sum(axis=1) == pytest.approx(a.max(axis=1))


@pytest.mark.parametrize("count", [1, FEW_SUMS, 30])
def test_few_or_many_products_equal_the_dense_ones(count):
    rng = np.random.default_rng(count)
    matrix = np.pad(rng.random((6, 5)) * (rng.random((6, 5)) < 0.5), [(0, 2), (0, 1)])
    sparse = SparseRows.build(*np.nonzero(matrix), matrix[np.nonzero(matrix)])
    sums = [(rng.choice(8, n % 5, replace=False), rng.random(n % 5)) for n in range(count)]
    vectors = rng.random((count, 6))
    assert sparse.add_up_each(sums, 6) == pytest.approx(np.array([x @ matrix[r] for r, x in sums]))
    assert sparse.multiply_each(vectors, 8) == pytest.approx(vectors @ matrix.T)


def test_rows_overlap_where_they_share_a_column():
    sparse = SparseRows.build(np.array([0, 0, 1, 2]), np.array([4, 5, 5, 6]))
    assert sparse.overlap(np.array([0, 0, 3]), np.array([1, 2, 3])).tolist() == [True, False, False]
