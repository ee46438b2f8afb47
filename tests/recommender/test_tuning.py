import numpy as np
import pytest

from ratings.writing.opinions import store_ratings
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.fitting import ModelFitter
from recommender.engine.ranking.filters import Query
from recommender.engine.selection import plan
from recommender.engine.selection.validation import Validation
from recommender.engine.settings import Settings
from recommender.serving.lists import list_popular, list_similar, recommend
from recommender.serving.people import Person
from recommender.training.runs import train
from tests import club
from tests.club import ids, key, person


def read_in_order(users=300, items=60):
    """Everyone reads ten consecutive volumes, so only what came last says what comes next."""
    firsts = np.random.default_rng(0).integers(items, size=users)
    volumes = (firsts[:, None] + np.arange(10)).ravel() % items
    times = np.tile(np.arange(10.0), users)
    return RatingMatrix.build(
        np.repeat(np.arange(users), 10), volumes, times * np.nan, times, items
    )


def test_validation_hides_the_newest_from_training():
    validation = Validation.prepare(ModelFitter("gaussian", read_in_order(), []))
    assert {tuple(trial.hidden.times) for trial in validation.trials} == {(8, 9)}
    assert validation.fitter.matrix.times.max() == 7


def test_tuning_climbs_out_of_poor_settings():
    poor = Settings(drift=0, recency_scale=30)
    before, after = (
        plan.make_plan(ModelFitter("gaussian", read_in_order(), []), poor, t) for t in (False, True)
    )
    assert before.settings == poor
    assert after.ndcg > before.ndcg + 0.1 > after.popularity_ndcg


def test_a_club_of_forty_gets_the_defaults(db):
    store_ratings(club.simulate(members=40))
    run = train()
    assert Settings(**run.settings) == Settings() and run.ndcg is None
    assert ids(recommend(person(horror0=5), Query(limit=1)).results)[0].startswith("horror")


def test_settings_are_reused_until_the_data_has_changed_enough(db, monkeypatch):
    tunings = []
    monkeypatch.setattr(plan, "tune", lambda _, start: tunings.append(1) or Settings(ridge=12))
    for members, expected in [(200, 1), (230, 1), (260, 2)]:
        store_ratings(club.simulate(members))
        run = train()
        assert (len(tunings), run.settings["ridge"]) == (expected, 12)
        assert run.ndcg > run.popularity_ndcg > 0


@pytest.mark.parametrize(("engine", "source"), [("gaussian", "popular"), ("discrete", "network")])
def test_only_the_default_engine_is_overruled_by_popularity(db, monkeypatch, engine, source):
    """Tuning is made to return settings that bury the hits, where only the hits are predictable."""
    monkeypatch.setattr(plan, "tune", lambda *_: Settings(popularity_exponent=-3))
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(1, 101) ** 1.2
    for user in range(300):
        chosen = rng.choice(100, 8, replace=False, p=weights / weights.sum())
        store_ratings((f"u{user}", f"i{item}", 5 - int(item) % 2, None) for item in chosen)

    run = train(engine)

    results = recommend(person(i3=5), Query()).results
    assert results[0].source == source and run.trusted == (engine == "discrete")
    if engine == "gaussian":
        assert ids(results) == ids(list_popular(person(i3=5), Query()).results)
        assert list_similar(key("i3"), Person(), Query()).results[0].source == "network"
