import csv

import numpy as np
import pytest
from django.core.management import CommandError

from ratings.importing.formats.delimited import Source
from ratings.models import Rating
from recommender.engine.selection.splits import hold_out_newest, split
from recommender.evaluation import datasets
from recommender.evaluation.metrics import score_lists
from recommender.management.commands import evaluate
from recommender.models import Publication, TrainingRun
from tests import club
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
    assert list(table) == ["gaussian", "discrete", "popularity"]
    assert float(table["gaussian"]["NDCG"]) > 2 * float(table["popularity"]["NDCG"])


def test_evaluating_leaves_the_serving_model_alone(trained, no_rivals, manage, tmp_path):
    manage("evaluate", "--output", tmp_path / "t.csv")
    assert Publication.load().active == TrainingRun.objects.get() == trained


def test_a_file_is_evaluated_with_every_rival_without_being_stored(manage, write, tmp_path):
    pytest.importorskip("surprise", reason=NO_RIVALS)
    path = write("".join(",".join(map(str, row)) + "\n" for row in club.simulate()))
    manage("evaluate", path, "--output", tmp_path / "t.csv", "--chart", tmp_path / "c.png")
    assert len(read_table(tmp_path / "t.csv")) == 7
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")
    assert not Rating.objects.exists()


@pytest.mark.parametrize("name", ["item-based", "user-based", "svd"])
def test_rivals_predict_what_surprise_does(name):
    pytest.importorskip("surprise", reason=NO_RIVALS)
    from recommender.evaluation.rivals import RIVALS

    matrix = random_matrix(0)
    training, trials = split(matrix, np.arange(len(matrix)) % 7 == 0, max_users=5)
    method = RIVALS[name](training, None)
    for trial in trials:
        expected = [method.algorithm.predict(trial.user, item).est for item in trial.hidden.items]
        assert 1 + 4 * method.predict(trial, trial.hidden.items) == pytest.approx(expected)


def test_an_empty_site_is_refused(manage):
    with pytest.raises(CommandError, match="there are 0"):
        manage("evaluate")
