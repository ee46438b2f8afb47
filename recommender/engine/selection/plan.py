"""Decide which settings a site's model is trained with, and whether it beats popularity."""

from dataclasses import dataclass, replace

from recommender.engine.fitting import ModelFitter
from recommender.engine.selection.metrics import LIST_LENGTH, is_ahead
from recommender.engine.selection.tuning import tune
from recommender.engine.selection.validation import Validation
from recommender.engine.settings import Settings


@dataclass(frozen=True)
class Plan:
    settings: Settings
    trusted: bool = True  # false if it is clearly worse than popularity
    validation_users: int = 0  # none if the site is too small to validate
    ndcg: float | None = None
    popularity_ndcg: float | None = None


def make_plan(fitter: ModelFitter, settings: Settings, retune: bool) -> Plan:
    """Validate, and tune if asked. The discrete engine is never tuned or overruled."""
    is_default = fitter.engine == "gaussian"
    if not is_default:
        settings = replace(settings, like_exponent=0)  # the paper ranks by the posterior alone
    validation = Validation.prepare(fitter)
    if validation is None:
        return Plan(settings)
    if is_default and retune:
        settings = tune(validation, settings)
    baseline = replace(validation.fitter.assemble(None, settings), trusted=False)
    ours = validation.score(validation.fitter.fit(settings), LIST_LENGTH)
    theirs = validation.score(baseline, LIST_LENGTH)
    trusted = not (is_default and is_ahead(theirs, ours, standard_errors=2))
    return Plan(settings, trusted, len(ours), float(ours.mean()), float(theirs.mean()))
