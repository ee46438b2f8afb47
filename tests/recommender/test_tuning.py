from datetime import UTC, datetime

import numpy as np
import pytest

from ratings.writing.opinions import store_ratings
from recommender.engine.blend import Blend, Weights
from recommender.engine.data.log import EventLog
from recommender.engine.fitting import ModelFitter
from recommender.engine.ranking.filters import Query
from recommender.engine.selection import plan
from recommender.engine.selection.blending import Examples
from recommender.engine.selection.splits import CalendarCut
from recommender.engine.selection.validation import Validation
from recommender.engine.settings import Settings
from recommender.serving.lists import list_popular, list_similar, recommend
from recommender.serving.people import Person
from recommender.training.runs import train
from tests import club, shop
from tests.club import ids, key, person


def read_in_order(users=400, items=60, dated=True):
    """Everyone reads ten consecutive volumes, so only what came last says what comes next."""
    rng = np.random.default_rng(0)
    volumes = (rng.integers(items, size=(users, 1)) + np.arange(10)).ravel() % items
    times = np.sort(rng.random((users, 10))).ravel() if dated else np.full(users * 10, np.nan)
    return EventLog.build(np.repeat(np.arange(users), 10), volumes, times * np.nan, times, items)


def fitter_of(log):
    return ModelFitter("gaussian", log, [])


def test_a_dated_site_learns_from_nothing_after_the_cut():
    validation = Validation.prepare(fitter_of(read_in_order()))
    hidden = np.concatenate([t.hidden.times for t in validation.trials + validation.later_trials])
    assert validation.fitter.log.times.max() < validation.cut.moment <= hidden.min()
    assert len(validation.fitter.log) == 3600


def test_no_trial_sees_what_it_is_to_predict():
    validation = Validation.prepare(fitter_of(read_in_order()))
    for trial in validation.trials + validation.later_trials:
        assert trial.seen.times.max() < trial.hidden.times.min()


def test_an_undated_site_is_validated_on_a_random_fifth():
    validation = Validation.prepare(fitter_of(read_in_order(dated=False)))
    assert validation.cut is None
    assert len(validation.fitter.log) == pytest.approx(3200, rel=0.03)


def test_rows_that_were_all_loaded_at_one_moment_count_as_undated():
    log = read_in_order()
    log.times[:] = 1.7e9
    assert Validation.prepare(fitter_of(log)).cut is None


@pytest.mark.parametrize(("repeats", "hidden"), [(True, [0, 1]), (False, [1, 2, 3, 4, 5, 6])])
def test_a_trial_hides_the_next_order_or_the_next_five_new_items(repeats, hidden):
    """The order that holds the fifth new item is hidden whole."""
    orders = [[0], [0, 1], [1, 2, 3], [4, 5, 6], [7]]
    items, times = np.concatenate(orders), np.repeat(np.arange(5.0), [*map(len, orders)])
    log = EventLog.build(items * 0, items, times * np.nan, times, 8)
    (trial,) = CalendarCut(log, moment=0.5).list_trials(10, repeats)
    assert (trial.seen.items.tolist(), sorted(trial.liked)) == ([0], hidden)


def test_the_blend_learns_that_the_latest_ratings_matter_most():
    weights = plan.make_plan(fitter_of(read_in_order()), Settings(), retune=False).blend.new
    assert weights.networks_recent > 3 * weights.networks_all


def test_tuning_climbs_out_of_poor_settings():
    """Each pair has few readers, so a strong ridge leaves only noise."""
    log, poor = read_in_order(dated=False, items=300), Settings(ridge=450)
    before, after = (plan.make_plan(fitter_of(log), poor, retune) for retune in (False, True))
    assert before.settings == poor != after.settings
    assert after.ndcg > before.ndcg > after.popularity_ndcg


def test_a_club_of_forty_gets_the_defaults(db):
    store_ratings(club.simulate(members=40))
    run = train()
    assert (Settings(**run.settings), Blend.from_dict(run.blend)) == (Settings(), Blend())
    assert run.ndcg is None
    assert ids(recommend(person(horror0=5), Query(limit=1)).results)[0].startswith("horror")


def test_settings_are_reused_until_the_data_has_changed_enough(db, monkeypatch):
    tunings = []
    monkeypatch.setattr(plan, "tune", lambda _, start: tunings.append(1) or Settings(ridge=12))
    for members, expected in [(200, 1), (230, 1), (260, 2)]:
        store_ratings(club.simulate(members))
        run = train()
        assert (len(tunings), run.settings["ridge"]) == (expected, 12)
        assert run.ndcg > run.popularity_ndcg > 0


def test_the_reported_score_is_what_the_following_weeks_show(manage, tmp_path):
    rows = sorted(shop.simulate(customers=600), key=lambda row: row.timestamp)
    store_ratings(rows[: len(rows) * 9 // 10])
    promised = train().ndcg
    store_ratings(rows)
    table = manage("evaluate", "--protocol", "future", "--method", "gaussian")
    assert float(table.split("NDCG")[1].split()[0]) == pytest.approx(promised, rel=0.2)


def test_a_run_says_from_when_it_was_validated(db):
    store_ratings(shop.simulate())
    run = train()
    assert run.validated_from > datetime.fromtimestamp(shop.END - 30 * shop.DAY, UTC)
    assert f"from {run.validated_from:%Y-%m-%d}" in run.describe_quality()
    assert "recent popularity" in run.describe_quality()


@pytest.mark.parametrize(("engine", "source"), [("gaussian", "popular"), ("discrete", "network")])
def test_only_the_default_engine_is_overruled_by_popularity(db, monkeypatch, engine, source):
    """The blend is made to bury the hits, where only the hits are predictable."""
    monkeypatch.setattr(Examples, "fit", lambda *_: Weights(popularity=-3))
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
        assert list_similar([key("i3")], Person(), Query()).results[0].source == "network"
