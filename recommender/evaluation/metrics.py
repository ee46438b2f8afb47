"""Run one method on one split and measure it. docs/paper.md defines each figure."""

import time
from collections.abc import Sequence

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.data.history import is_liked
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.ranking.filters import Query
from recommender.engine.selection.metrics import find_hits, score_ndcg
from recommender.engine.selection.splits import Trial
from recommender.engine.stars.model import StarModel
from recommender.evaluation.methods import Builder, Method, Networks
from recommender.evaluation.protocols import Split

Figures = dict[str, float]


def measure(build: Builder, split: Split, length: int) -> Figures:
    data, matrix, trials = split.data, split.matrix, split.trials
    query = Query(length, include_seen=split.repeats, only_ids=split.new_items)
    catalogue = Catalogue.build(data.categories, matrix.item_count, data.descriptions.names)
    started = time.perf_counter()
    method = build(split)
    trained = time.perf_counter()
    lists = method.rank(catalogue, trials, query)
    listed = time.perf_counter()
    figures = _measure_errors(method, matrix, trials, lists, data.scale.span)
    figures |= score_lists(lists, [trial.liked for trial in trials], length)
    if isinstance(method, Networks) and method.model.stars:
        figures |= _measure_uncertainty(method.model.stars, trials)
    return figures | {
        "Coverage": len(np.unique(np.concatenate(lists))) / matrix.item_count,
        "Time (ms a list)": 1000 * (listed - trained) / len(trials),
        "Training (s)": trained - started,
    }


def score_lists(lists: Sequence[Array], liked: Sequence[Array], length: int) -> Figures:
    """Return each metric's mean over users with a liked test item. An empty place is a miss."""
    lists = [listed for listed, wanted in zip(lists, liked, strict=True) if len(wanted)]
    liked = [wanted for wanted in liked if len(wanted)]
    if not liked:
        return {}
    hits, sizes = find_hits(lists, liked, length), np.array([len(wanted) for wanted in liked])
    precision, recall = hits.mean(), (hits.sum(axis=1) / sizes).mean()
    return {
        "Precision": precision,
        "Recall": recall,
        "F1": 2 * precision * recall / (precision + recall) if precision else 0.0,
        "ARHR": (hits @ (1 / np.arange(1, length + 1))).mean(),
        "NDCG": score_ndcg(lists, liked, length).mean(),
    }


def _measure_errors(
    method: Method,
    matrix: RatingMatrix,
    trials: Sequence[Trial],
    lists: Sequence[Array],
    span: float,
) -> Figures:
    if not matrix.has_values:
        return {}
    means = _average_items(matrix)
    errors, recommended = [], []
    for trial, listed in zip(trials, lists, strict=True):
        rated = trial.hidden.select(~np.isnan(trial.hidden.levels))
        predicted = method.predict(trial, rated.items)
        errors.append(np.where(np.isnan(predicted), means[rated.items], predicted) - rated.levels)
        recommended.append(np.isin(rated.items, listed))
    everywhere = span * np.concatenate(errors)
    figures: Figures = {}
    for suffix, part in (("", everywhere), (", recommended", everywhere[np.hstack(recommended)])):
        if len(part):
            figures |= {f"MAE{suffix}": np.abs(part).mean(), f"MSE{suffix}": (part**2).mean()}
    return figures


def _measure_uncertainty(stars: StarModel, trials: Sequence[Trial]) -> Figures:
    levels = np.concatenate([trial.hidden.levels for trial in trials])
    forecasts = np.hstack([stars.forecast(trial.seen, trial.hidden.items) for trial in trials])
    valued = ~np.isnan(levels)
    if not valued.any():
        return {}
    levels, (_, low, high, chances) = levels[valued], forecasts[:, valued]
    gaps = np.bincount((chances * 10).astype(int), chances - is_liked(levels))
    return {
        "Calibration error": np.abs(gaps).sum() / len(levels),
        "In 80% interval": np.mean((low <= levels) & (levels <= high)),
    }


def _average_items(matrix: RatingMatrix) -> Array:
    """Each item's mean level, counting the overall mean as one more rating."""
    valued = matrix.select(~np.isnan(matrix.levels))
    totals = np.bincount(valued.items, valued.levels, matrix.item_count)
    return (totals + valued.levels.mean()) / (valued.counts + 1)
