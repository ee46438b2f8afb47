"""Choose the Gaussian engine's settings by coordinate ascent on the validation NDCG."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.blend import Weights
from recommender.engine.selection.metrics import is_ahead
from recommender.engine.selection.validation import Validation
from recommender.engine.settings import Settings

GRID: dict[str, tuple[Any, ...]] = {
    "fading": (0, 0.8),
    "ridge": (2, 6, 17, 50, 150, 450),
}
DEPTH = 30  # places scored, which is steadier than the ten that are reported
STEP_MARGIN = 0.5  # standard errors by which a step must gain, for the next to be tried
SPARSE = 15  # ratings an item, on average, below which the search starts from a weaker ridge
MARGIN = 1  # standard errors by which a value must win, so that noise seldom moves a setting


def tune(validation: Validation, start: Settings) -> Settings:
    matrix = validation.fitter.matrix

    @cache
    def score(settings: Settings) -> Array:
        """Each setting is judged with the blend that suits it."""
        examples = validation.gather_examples(settings)
        return examples.score(examples.fit(Weights()), DEPTH)

    def climb(best: Settings, name: str) -> Settings:
        """Step through one setting's values while the score rises. Adopt those that clearly win."""
        values = GRID[name]
        place = values.index(getattr(best, name))
        for onwards in (values[place + 1 :], values[:place][::-1]):
            current = first = best
            for value in onwards:
                moved = replace(current, **{name: value})
                if not is_ahead(score(moved), score(current), STEP_MARGIN):
                    break
                current = moved
                if is_ahead(score(current), score(best), MARGIN):
                    best = current
            if best != first:
                break
        return best

    is_sparse = len(matrix) < SPARSE * np.count_nonzero(matrix.counts)
    best = replace(start, ridge=17) if is_sparse else start
    for name in GRID:
        if (validation.cut or name != "fading") and len(score(best)):
            best = climb(best, name)
    return best
