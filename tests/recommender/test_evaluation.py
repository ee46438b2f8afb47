import csv

import numpy as np
import pytest
from django.core.management import CommandError

from ratings.importing.formats.sources import Source
from ratings.models import Rating, Scale
from ratings.writing.opinions import store_ratings
from recommender.engine.selection.splits import hold_out_newest, split
from recommender.evaluation import datasets
from recommender.evaluation.classifiers import NbElr, SimpleBayes
from recommender.evaluation.metrics import score_lists
from recommender.evaluation.protocols import PROTOCOLS, Split
from recommender.management.commands import evaluate
from recommender.models import Publication, TrainingRun
from tests import club, shop
from tests.matrices import from_dense, random_matrix

NO_RIVALS = "the rivals extra is not installed"


def read_table(path):
    return {row["method"]: row for row in csv.DictReader(path.read_text().splitlines())}


def test_list_metrics_on_a_worked_example():
    """The second user gets no list and scores zero; the third liked nothing and is not judged."""
    lists = [np.array([7, 1, 2]), np.array([], int), np.array([1])]
    figures = score_lists(lists, [np.array([1, 2, 3, 4]), np.array([1]), np.array([])], 3)
    ndcg = (1 / np.log2(3) + 1 / 2) / (1 + 1 / np.log2(3) + 1 / 2)
    assert figures == pytest.approx(
        {"Precision": 1 / 3, "Recall": 1 / 4, "F1": 2 / 7, "ARHR": 5 / 12, "NDCG": ndcg / 2}
    )


def test_the_newest_ratings_are_held_out_of_training():
    levels = np.ones((2, 12))
    levels[1, 9:] = np.nan
    matrix = from_dense(levels, times=-np.tile(np.arange(12.0), (2, 1)))
    training, (trial,) = split(matrix, hold_out_newest(matrix), max_users=10)
    assert sorted(trial.hidden.items) == [0, 1, 2, 3, 4]
    assert sorted(training.history(trial.user).items) == sorted(trial.seen.items) == [*range(5, 12)]


def test_grouplens_folds_are_consecutive_fifths_of_the_file(db, write, tmp_path):
    write("".join(f"{n}|Film {n}|||" + "|0" * 19 + "\n" for n in range(10)), "u.item")
    write("".join(f"{n * 7 % 3}\t{n}\t3\t{900_000_000 - n}\n" for n in range(10)), "u.data")
    data = datasets.read_movielens(Source(tmp_path), None)
    assert data.folds.tolist() == (data.matrix.items // 2).tolist()


@pytest.fixture
def no_rivals(monkeypatch):
    monkeypatch.setattr(evaluate, "find_spec", lambda name: None)


def test_without_the_extra_the_built_in_methods_are_evaluated(trained, no_rivals, manage, tmp_path):
    assert "requirements-rivals.txt" in manage("evaluate", "--output", tmp_path / "t.csv")

    table = read_table(tmp_path / "t.csv")
    assert list(table) == ["gaussian", "discrete", "popularity", "tf-idf", "simple-bayes", "nb-elr"]
    assert float(table["gaussian"]["NDCG"]) > 2 * float(table["popularity"]["NDCG"])


def test_evaluating_leaves_the_serving_model_alone(trained, no_rivals, manage, tmp_path):
    manage("evaluate", "--output", tmp_path / "t.csv")
    assert Publication.load().active == TrainingRun.objects.get() == trained


def test_a_file_is_evaluated_with_every_rival_without_being_stored(manage, write, tmp_path):
    pytest.importorskip("surprise", reason=NO_RIVALS)
    path = write("".join(",".join(map(str, row)) + "\n" for row in club.simulate()))
    manage("evaluate", path, "--output", tmp_path / "t.csv", "--chart", tmp_path / "c.png")
    assert len(read_table(tmp_path / "t.csv")) == 9
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")
    assert not Rating.objects.exists()


@pytest.mark.parametrize("name", ["item-based", "user-based", "svd"])
def test_rivals_predict_what_surprise_does(name):
    pytest.importorskip("surprise", reason=NO_RIVALS)
    from recommender.evaluation.rivals import RIVALS

    matrix = random_matrix(0)
    training, trials = split(matrix, np.arange(len(matrix)) % 7 == 0, max_users=5)
    method = RIVALS[name](Split(None, training, trials))
    for trial in trials:
        expected = [method.algorithm.predict(trial.user, item).est for item in trial.hidden.items]
        assert 1 + 4 * method.predict(trial, trial.hidden.items) == pytest.approx(expected)


def test_an_empty_site_is_refused(manage):
    with pytest.raises(CommandError, match="there are 0"):
        manage("evaluate")


def evaluate_shop(manage, tmp_path, protocol):
    store_ratings(shop.simulate())
    manage("evaluate", "--protocol", protocol, "--output", tmp_path / "t.csv")
    return {name: float(row["NDCG"]) for name, row in read_table(tmp_path / "t.csv").items()}


def test_on_the_future_recent_popularity_beats_popularity(no_rivals, manage, tmp_path):
    scores = evaluate_shop(manage, tmp_path, "future")
    assert scores["gaussian"] > scores["recent-popularity"] > scores["popularity"]


def test_on_the_next_order_repeats_count(no_rivals, manage, tmp_path):
    scores = evaluate_shop(manage, tmp_path, "next-order")
    assert scores["gaussian"] > scores["personal-frequency"] > 2 * scores["popularity"]


def test_a_file_of_events_gives_the_log_that_storing_it_would(manage, write):
    path = write(
        "user,item,type,time,order,quantity\n"
        "a,tea,purchase,2024-01-01,1,2\na,tea,purchase,2024-01-02,1,2\na,pot,purchase,2024-01-03,1,\n"
        "a,tea,purchase,2024-02-01,2,1\na,tea,return,2024-02-02,,1\na,pot,view,2024-03-01,,\n"
        ",tea,purchase,2024-03-01,3,1\n"
    )
    read = datasets.read_files(Source(path), None, None).log
    manage("import_ratings", path)
    for log in (read, datasets.read_site().log):
        assert (np.diff(log.starts).tolist(), log.kinds.tolist()) == ([1, 3], [1, 1, 1, 4])
        assert log.times[1] == log.times[2]


@pytest.mark.parametrize("protocol", ["future", "next-order"])
def test_the_calendar_needs_dates(manage, protocol):
    store_ratings((*row[:3], None) for row in club.simulate())
    with pytest.raises(CommandError, match="Use --protocol folds"):
        manage("evaluate", "--protocol", protocol)


def test_the_newest_protocol_shows_no_calendar():
    times = np.arange(24.0).reshape(2, 12)
    data = datasets.Data(from_dense(np.ones((2, 12)), times), [], Scale())
    (part,) = PROTOCOLS["newest"](data)
    assert part.log.times.tolist() == [*range(-6, 1)] * 2


def split_at_random(seed):
    matrix = random_matrix(seed, items=6, density=0.6)
    data = datasets.Data(matrix, [], Scale())
    return Split(data, *split(matrix, np.arange(len(matrix)) % 7 == 0, max_users=5))


@pytest.mark.parametrize("seed", range(3))
def test_the_simple_bayesian_classifier_equals_counting_by_hand(seed):
    part = split_at_random(seed)
    classifier, table = (
        SimpleBayes(part),
        part.matrix.to_sparse(4 * part.matrix.levels + 1).toarray(),
    )
    for trial in part.trials:
        item = trial.hidden.items[0]
        odds = np.array([(table[:, item] == stars).sum() + 1.0 for stars in range(1, 6)])
        for stars in range(1, 6):
            peers = table[table[:, item] == stars]
            for other, level in zip(trial.seen.items, trial.seen.levels, strict=True):
                agreeing = (peers[:, other] == 4 * level + 1).sum()
                odds[stars - 1] *= (agreeing + 1) / (np.count_nonzero(peers[:, other]) + 5)
        expected = odds @ np.linspace(0, 1, 5) / odds.sum()
        assert classifier.predict(trial, np.array([item])) == pytest.approx([expected], abs=1e-4)


def test_the_gradient_of_nb_elr_equals_finite_differences():
    part = split_at_random(0)
    classifier = NbElr(part)
    ratings = classifier.encode([*map(part.matrix.history, range(40))])
    tables, (_, gradient) = classifier.tables.astype(float), classifier.find_gradients(ratings)
    direction, likelihoods = np.random.default_rng(0).normal(size=tables.shape), []
    direction[np.arange(6), :, np.arange(6)] = 0
    for step in (1e-4, -1e-4):
        classifier.tables = classifier.normalise(tables + step * direction)
        likelihoods.append(classifier.measure_likelihood(ratings))
    assert -np.diff(likelihoods) / 2e-4 == pytest.approx([(gradient * direction).sum()], rel=1e-2)
