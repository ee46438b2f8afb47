"""The star model beside myFM."""

from dataclasses import replace
from pathlib import Path

import myfm
import numpy as np
from scipy import sparse

from benchmarks.data import load
from benchmarks.timing import report, time_median, time_once
from recommender.engine.selection.splits import split
from recommender.engine.stars.learning import learn_stars
from recommender.evaluation.datasets import Data


def run(folder: Path) -> None:
    compare_stars(load(folder, "ml-1m"))


def compare_stars(data: Data) -> None:
    """Bayesian SVD++ as a factorisation machine: each side also has what it rated, or who did."""
    matrix, trials = split(data.matrix, data.folds == 0, data.matrix.user_count)
    users = np.concatenate([np.full(len(trial.hidden), trial.user) for trial in trials])
    items, actual = (
        np.concatenate([getattr(t.hidden, n) for t in trials]) for n in ("items", "levels")
    )

    def show_error(predicted: np.ndarray) -> str:
        return f"RMSE {data.scale.span * np.sqrt(np.mean((predicted - actual) ** 2)):.4f}"

    def to_blocks(*indexes: np.ndarray) -> list[myfm.RelationBlock]:
        blocks = []
        for index, rated in zip(
            indexes, (matrix.strengths.sign(), matrix.strengths.sign().T), strict=True
        ):
            scaled = sparse.diags_array(rated.sum(axis=1).clip(1) ** -0.5) @ rated
            features = sparse.hstack([sparse.eye_array(rated.shape[0]), scaled])
            blocks.append(myfm.RelationBlock(index, sparse.csr_matrix(features, dtype=float)))
        return blocks

    stars, machine = learn_stars(matrix), myfm.MyFMRegressor(rank=10, random_seed=0)
    sizes = [matrix.user_count, matrix.item_count, matrix.item_count, matrix.user_count]
    blocks, levels = to_blocks(matrix.users, matrix.items), 4 * matrix.levels.astype(float)
    theirs = time_once(lambda: machine.fit(None, levels, blocks, n_iter=200, group_shapes=sizes))
    ours = np.concatenate([stars.forecast(t.seen, t.hidden.items).expected for t in trials])
    report(
        f"Star model, ml-1m, {show_error(ours)}",
        time_median(lambda: learn_stars(replace(matrix))),
        f"myFM, {show_error((machine.predict(None, to_blocks(users, items)) / 4).clip(0, 1))}",
        theirs,
    )
