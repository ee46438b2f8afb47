"""Every method on every split of a protocol."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ratings.errors import InputError
from recommender.engine.arrays import Array
from recommender.engine.selection.splits import hold_out_newest, split
from recommender.evaluation.datasets import FOLDS, Data
from recommender.evaluation.methods import Builder
from recommender.evaluation.metrics import Figures, measure

PROTOCOLS = ("folds", "newest")
MAX_TESTED_USERS = 2000  # in each split
MIN_RATINGS = 50


@dataclass
class Comparison:
    figures: dict[str, Figures] = field(default_factory=dict)  # by method, averaged over splits
    left_out: dict[str, str] = field(default_factory=dict)  # and why

    @property
    def metrics(self) -> list[str]:
        by_length = sorted(self.figures.values(), key=len, reverse=True)
        return list(dict.fromkeys(name for figures in by_length for name in figures))


def compare(
    data: Data,
    methods: Mapping[str, Builder],
    protocol: str,
    length: int,
    on_progress: Callable[[int, int], object],
) -> Comparison:
    comparison = Comparison()
    masks = _choose_masks(data, protocol)
    results: dict[str, list[Figures]] = {name: [] for name in methods}
    whole = data.matrix
    if protocol == "folds":  # a random fifth is not what came next, so dates would only mislead
        whole = replace(whole, times=np.full(len(whole), np.nan))
    for number, held in enumerate(masks):
        matrix, trials = split(whole, held, MAX_TESTED_USERS)
        for done, (name, build) in enumerate(methods.items(), start=number * len(methods)):
            on_progress(done, len(masks) * len(methods))
            try:
                results[name].append(measure(build, data, matrix, trials, length))
            except InputError as error:
                comparison.left_out[name] = str(error)
    for name, splits in results.items():
        if name not in comparison.left_out:
            comparison.figures[name] = {
                metric: float(np.mean([figures[metric] for figures in splits if metric in figures]))
                for metric in max(splits, key=len)
            }
    return comparison


def _choose_masks(data: Data, protocol: str) -> list[Array]:
    if len(data.matrix) < MIN_RATINGS:
        raise InputError(f"Evaluating takes {MIN_RATINGS} ratings; there are {len(data.matrix)}.")
    if protocol == "folds":
        return [data.folds == fold for fold in range(FOLDS)]
    held = hold_out_newest(data.matrix) & ~np.isnan(data.matrix.times)
    if not held.any():
        raise InputError("No user has ten ratings with dates among them. Use --protocol folds.")
    return [held]
