"""Decide how a site's model is to be learned, and whether it may be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from recommender.engine import load_engine
from recommender.engine.arrays import Array
from recommender.engine.fitting import assemble
from recommender.engine.gaussian.tuning import tune
from recommender.engine.matrix import RatingMatrix
from recommender.engine.settings import Settings
from recommender.engine.validation import Validation, Verdict


@dataclass(frozen=True)
class Plan:
    settings: Settings
    verdict: Verdict | None  # None if the site is too small to validate
    trusted: bool


def make_plan(
    engine_name: str,
    matrix: RatingMatrix,
    categories: Sequence[Array],
    settings: Settings,
    retune: bool,
) -> Plan:
    """Only the default engine is tuned, or overruled: an operator who chose the other gets it."""
    is_default = engine_name == "gaussian"
    if not is_default:
        settings = replace(settings, liking=0)  # the paper ranks by the posterior alone
    validation = Validation.prepare(matrix, categories)
    if validation is None:
        return Plan(settings, None, trusted=True)
    if is_default and retune:
        settings = tune(validation, settings)
    engine = load_engine(engine_name)
    model = assemble(engine, validation.matrix, validation.groups, settings, validation.stars)
    verdict = validation.judge(model)
    return Plan(settings, verdict, trusted=not (is_default and verdict.worse_than_popularity))
