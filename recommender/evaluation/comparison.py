"""Every method on every split of a protocol."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ratings.errors import InputError
from recommender.evaluation.datasets import Data
from recommender.evaluation.methods import Builder
from recommender.evaluation.metrics import Figures, measure
from recommender.evaluation.protocols import PROTOCOLS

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
    if len(data.matrix) < MIN_RATINGS:
        raise InputError(f"Evaluating takes {MIN_RATINGS} ratings; there are {len(data.matrix)}.")
    comparison, parts = Comparison(), PROTOCOLS[protocol](data)
    results: dict[str, list[Figures]] = {name: [] for name in methods}
    for number, part in enumerate(parts):
        for done, (name, build) in enumerate(methods.items(), start=number * len(methods)):
            on_progress(done, len(parts) * len(methods))
            try:
                results[name].append(measure(build, part, length))
            except InputError as error:
                comparison.left_out[name] = str(error)
    for name, splits in results.items():
        if name not in comparison.left_out:
            comparison.figures[name] = {
                metric: float(np.mean([figures[metric] for figures in splits if metric in figures]))
                for metric in max(splits, key=len)
            }
    return comparison
