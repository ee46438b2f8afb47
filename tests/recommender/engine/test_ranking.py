from dataclasses import replace

import numpy as np
import pytest

from recommender.engine.blend import FEATURES, NETWORK_FEATURES, Blend, Weights
from recommender.engine.data.catalogue import Catalogue, Names
from recommender.engine.data.evidence import gather_evidence
from recommender.engine.data.history import History
from recommender.engine.fitting import ModelFitter
from recommender.engine.ranking import pipeline, reasons
from recommender.engine.ranking.filters import Query
from recommender.engine.ranking.scores import Profile, Scores
from recommender.engine.selection.blending import Examples
from recommender.engine.selection.splits import Trial
from recommender.engine.settings import ENGINES, Settings
from recommender.engine.sparse import SparseRows
from tests.matrices import history, random_matrix

CATEGORIES = [np.arange(25), np.arange(20, 40)]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("seed", range(3))
def test_a_batch_gives_each_person_the_list_that_they_get_alone(engine, seed, monkeypatch):
    monkeypatch.setattr(pipeline, "BATCH_SCORES", 300)
    matrix = random_matrix(seed, items=40)
    model = ModelFitter(engine, matrix, CATEGORIES).fit(Settings())
    creators = SparseRows.build(np.arange(42), np.arange(42) ** 2 // 200)
    catalogue, query = Catalogue.build(CATEGORIES, 42, Names(creators=creators)), Query(30, 2)
    histories = [history({}), history({41: 1}), *map(matrix.history, range(20))]
    together = pipeline.rank(model, catalogue, histories, query)
    for own, ranking in zip(histories, together, strict=True):
        (alone,) = pipeline.rank(model, catalogue, [own], query)
        assert (ranking.items.tolist(), ranking.sources) == (alone.items.tolist(), alone.sources)
        assert ranking.scores == pytest.approx(alone.scores, rel=1e-3)


@pytest.fixture
def fitted():
    matrix = random_matrix(0, items=40)
    model = ModelFitter("gaussian", matrix, CATEGORIES).fit(Settings())
    return model, Catalogue.build(CATEGORIES, 40), [*map(matrix.history, range(60))]


def test_a_score_is_multiplied_by_a_power_of_the_probability_of_liking(fitted):
    model, catalogue, (own, *_) = fitted
    plain, weighed = (
        Scores.compute(replace(model, blend=Blend(weights)), catalogue, [own], False).totals[0]
        for weights in (Weights(like_probability=0), Weights(like_probability=0.5))
    )
    factors = (
        np.exp(weighed - plain) / model.stars.forecast(own, np.arange(40)).like_probability ** 0.5
    )
    assert factors == pytest.approx(factors.mean(), rel=0.05)


@pytest.mark.parametrize("limit", [1, 3, 10])
def test_a_short_list_is_the_start_of_the_list_of_everything(fitted, limit):
    short, whole = (pipeline.rank(*fitted, Query(n)) for n in (limit, 40))
    assert [r.items.tolist() for r in short] == [r.items[:limit].tolist() for r in whole]


def test_the_reasons_share_out_what_the_networks_add_to_a_score(fitted, monkeypatch):
    for name, value in {"MAX_REASONS": 9, "MIN_REASON": 0, "MIN_LIKENESS": -2}.items():
        monkeypatch.setattr(reasons, name, value)
    model, catalogue, _ = fitted
    scorer = replace(
        model.scorer, weights=abs(model.scorer.weights), tastes=abs(model.scorer.tastes)
    )
    model, items = replace(model, scorer=scorer), np.arange(5, 40)
    own = History(np.arange(5), np.array([1, 0.75, 1, np.nan, 1]), np.array([np.nan, 1, 2, 3, 3]))
    terms = Scores.compute(model, catalogue, [own], False).sum_terms(NETWORK_FEATURES, items[None])
    found = reasons.find_reasons(model, catalogue, Profile.build(model, own), items)
    shares = [sum(reason.amount for reason in place) for place in found]
    assert shares == pytest.approx(terms[0], rel=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_a_lukewarm_rating_weighs_less_than_the_likes_just_before_it(seed):
    likes = np.random.default_rng(seed).choice([0.75, 1], 4)
    own = History(np.arange(5), np.append(likes, 0.5), np.arange(5.0))
    evidence = gather_evidence(own)
    weights = evidence.weights[:2, np.argsort(evidence.items)]
    assert (weights[:, 4] < weights[:, :4].min(axis=1)).all()


def test_only_the_newest_of_a_very_long_history_are_evidence():
    evidence = gather_evidence(History(np.arange(5000), np.ones(5000), np.arange(5000.0)))
    assert sorted(evidence.items) == list(range(3000, 5000))


@pytest.mark.parametrize("seed", range(3))
def test_swapping_the_networks_gives_the_features_of_a_fresh_scoring(seed):
    matrix = random_matrix(seed, items=40)
    fitter, catalogue = ModelFitter("gaussian", matrix, CATEGORIES), Catalogue.build(CATEGORIES, 40)
    one, other = (fitter.fit(Settings(ridge=ridge)) for ridge in (2, 450))
    trials = [Trial(n, n, matrix.history(n), history({0: 1})) for n in range(20)]
    swapped = Examples.gather(one, catalogue, trials, Query()).with_networks(
        other.scorer, catalogue
    )
    fresh = Scores.compute(other, catalogue, [trials[n].seen for n in swapped.people], False)
    for name in NETWORK_FEATURES:
        found = swapped.features[..., FEATURES.index(name)]
        assert found == pytest.approx(fresh.look_up(name, swapped.items), abs=1e-5)
