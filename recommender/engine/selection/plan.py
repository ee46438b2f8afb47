"""Decide a site's settings and blend, and whether its model beats popularity."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from recommender.engine.arrays import Array, run_together
from recommender.engine.blend import Blend, Weights, choose_small_site_weights
from recommender.engine.fitting import ModelFitter
from recommender.engine.selection.baselines import try_half_lives
from recommender.engine.selection.blending import Examples
from recommender.engine.selection.metrics import is_ahead
from recommender.engine.selection.tuning import tune
from recommender.engine.selection.validation import Validation
from recommender.engine.settings import Settings


@dataclass(frozen=True)
class Plan:
    settings: Settings
    blend: Blend = field(default_factory=Blend)
    trusted: bool = True  # false if it is clearly worse than popularity
    validation_users: int = 0  # none if the site is too small to validate
    validated_from: datetime | None = None  # the calendar cut, if there was one
    ndcg: float | None = None
    popularity_ndcg: float | None = None  # recent popularity's, after a calendar cut


def make_plan(fitter: ModelFitter, settings: Settings, retune: bool) -> Plan:
    """Validate, and tune if asked. The discrete engine is never tuned, blended or overruled."""
    validation = Validation.prepare(fitter)
    if validation is None:
        return Plan(settings, _guess_blend(fitter))
    is_default, blend = fitter.engine == "gaussian", Blend()
    if is_default and retune:
        settings = tune(validation, settings)
        validation.forget_all_but(settings)
    if is_default:
        blend, ours = _fit_blend(validation, settings)
    else:
        ours = validation.score(validation.fit(settings), validation.trials)
    _, theirs = try_half_lives(validation.fitter.log, validation.trials)
    cut = validation.cut
    return Plan(
        settings,
        blend,
        trusted=not (is_default and is_ahead(theirs, ours, standard_errors=2)),
        validation_users=len({trial.person for trial in validation.trials}),
        validated_from=datetime.fromtimestamp(cut.moment, UTC) if cut else None,
        ndcg=float(ours.mean()),
        popularity_ndcg=float(theirs.mean()),
    )


def _guess_blend(fitter: ModelFitter) -> Blend:
    if not fitter.content.similarity:
        return Blend()
    counts = fitter.matrix.counts * fitter.matrix.has_enough_raters
    weights = choose_small_site_weights(counts.max() / max(len(fitter.matrix), 1))
    return Blend(weights, weights)


def _fit_blend(validation: Validation, settings: Settings) -> tuple[Blend, Array]:
    """Return the blend, and each trial's NDCG with a blend that has not seen the trial.

    An earlier period adds its examples, so that the weights do not follow one period's accidents.
    """
    periods = [validation, *filter(None, [validation.go_back()])]
    parts, new_items = run_together(
        lambda: [period.gather_examples(settings) for period in periods],
        lambda: validation.gather_new_items(settings),
    )
    examples = Examples.join(parts + new_items)
    blend, scores = run_together(
        lambda: _fit_weights(periods, settings, examples),
        lambda: validation.cross_validate(validation.fit(settings), examples),
    )
    return blend, scores


def _fit_weights(periods: Sequence[Validation], settings: Settings, examples: Examples) -> Blend:
    new = examples.fit(Weights())
    found = (
        own.gather_orders(replace(own.fit(settings), blend=Blend(new, new))) for own in periods
    )
    orders = [part for part in found if part]
    return Blend(new, Examples.join(orders).fit(new) if orders else new)
