import numpy as np
import pytest

from recommender.engine.data.catalogue import Catalogue
from recommender.engine.fitting import ModelFitter
from recommender.engine.ranking import pipeline
from recommender.engine.ranking.filters import Query
from recommender.engine.ranking.scores import score_items
from recommender.engine.settings import ENGINES, Settings
from tests.matrices import history, random_matrix

CATEGORIES = [np.arange(25), np.arange(20, 40)]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("seed", range(3))
def test_a_batch_gives_each_person_the_list_that_they_get_alone(engine, seed, monkeypatch):
    monkeypatch.setattr(pipeline, "BATCH_SCORES", 300)
    matrix = random_matrix(seed, items=40)
    model = ModelFitter(engine, matrix, CATEGORIES).fit(Settings())
    catalogue, query = Catalogue.build(CATEGORIES, 42), Query(limit=30, offset=2)
    histories = [history({}), history({41: 1}), *map(matrix.history, range(20))]
    together = pipeline.rank(model, catalogue, histories, query)
    for own, ranking in zip(histories, together, strict=True):
        (alone,) = pipeline.rank(model, catalogue, [own], query)
        assert (ranking.items.tolist(), ranking.sources) == (alone.items.tolist(), alone.sources)
        assert ranking.scores == pytest.approx(alone.scores, rel=1e-3)


def test_a_score_is_multiplied_by_a_power_of_the_probability_of_liking():
    matrix = random_matrix(0, items=40)
    fitter, own = ModelFitter("gaussian", matrix, CATEGORIES), matrix.history(0)
    plain, weighed = (
        score_items(fitter.fit(Settings(like_exponent=power)), [own], np.ones((1, 40), bool), 40)
        for power in (0, 0.5)
    )
    chances = fitter.stars.forecast(own, np.arange(40)).like_probability
    assert np.count_nonzero(plain) > 30
    assert weighed[0] == pytest.approx(plain[0] * chances**0.5, rel=0.05)


@pytest.mark.parametrize("exponent", [0.3, 5])
@pytest.mark.parametrize("limit", [1, 3, 10])
def test_a_short_list_is_the_start_of_the_list_of_everything(limit, exponent):
    matrix = random_matrix(0, items=40)
    model = ModelFitter("gaussian", matrix, CATEGORIES).fit(Settings(like_exponent=exponent))
    catalogue, histories = Catalogue.build(CATEGORIES, 40), [*map(matrix.history, range(60))]
    short, whole = (pipeline.rank(model, catalogue, histories, Query(n)) for n in (limit, 40))
    assert [r.items.tolist() for r in short] == [r.items[:limit].tolist() for r in whole]
