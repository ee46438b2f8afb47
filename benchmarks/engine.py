"""Learning and ranking in one process, beside implicit, dense EASE and myFM."""

import statistics
from dataclasses import replace
from pathlib import Path

import myfm
import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.data import load
from benchmarks.timing import report, time_median, time_once
from recommender.engine import load_engine
from recommender.engine.fallback import Memberships
from recommender.engine.fitting import assemble
from recommender.engine.grouping import group_items
from recommender.engine.holdout import split
from recommender.engine.model import Model
from recommender.engine.settings import Settings
from recommender.engine.stars.learning import learn_stars
from recommender.evaluation.datasets import Data

NAMES = ["ml-1m", "movietweetings", "simulated-1", "simulated-10", "simulated-10-plain"]
MAX_DENSE_ITEMS = 15_000


def run(folder: Path) -> None:
    for name in NAMES:
        compare_ranking(name, load(folder, name))
    compare_stars(load(folder, "ml-1m"))


def learn(data: Data) -> Model:
    matrix, engine = replace(data.matrix), load_engine("gaussian")  # with nothing cached
    with threadpool_limits(1, "blas"):  # as in the site's commands and workers
        groups = [group.members for group in group_items(matrix, data.categories)]
        return assemble(engine, matrix, groups, Settings(), stars=None)


def compare_ranking(name: str, data: Data) -> None:
    matrix, ratings, fitted = data.matrix, peers.to_csr(data.matrix), {}
    timer = time_once if len(matrix) > 2_000_000 else time_median
    ours = timer(lambda: fitted.update(ours=learn(data)))
    report(
        f"Learning, {name}", ours, "ALS", timer(lambda: fitted.update(als=peers.fit_als(ratings)))
    )
    if matrix.item_count <= MAX_DENSE_ITEMS:
        report(f"Learning, {name}", ours, "EASE", timer(lambda: peers.fit_ease(ratings)))

    model = replace(fitted["ours"], stars=learn_stars(matrix))
    memberships = Memberships.build(data.categories)
    users = np.random.default_rng(0).integers(matrix.user_count, size=1000).tolist()

    def rank(model: Model, user: int) -> None:
        history, eligible = matrix.history(user), np.ones(matrix.item_count, bool)
        eligible[history.items] = False
        model.rank(history, eligible, memberships, 10)

    def rank_by_als(row: sparse.csr_matrix) -> None:
        fitted["als"].recommend(0, row, recalculate_user=True)

    with threadpool_limits(1):
        ours = statistics.median(time_once(rank, model, user) for user in users)
        bare = statistics.median(time_once(rank, fitted["ours"], user) for user in users)
        theirs = statistics.median(time_once(rank_by_als, ratings[user]) for user in users)
    report(f"One list, {name}", ours, "implicit", theirs)
    report(f"One list with no star model, {name}", bare, "implicit", theirs)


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
