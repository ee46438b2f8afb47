"""Judge a model on rows that it has not seen, taken from the site's own."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from recommender.engine.arrays import Array, to_mask, top_k
from recommender.engine.blend import Blend, Weights
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.data.history import Kind, is_had, is_liked
from recommender.engine.data.log import EventLog
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.fitting import ModelFitter
from recommender.engine.gaussian.scorer import GaussianScorer
from recommender.engine.model import Model
from recommender.engine.ranking.filters import Query
from recommender.engine.ranking.pipeline import rank
from recommender.engine.selection.blending import Examples
from recommender.engine.selection.metrics import LIST_LENGTH, score_ndcg
from recommender.engine.selection.splits import (
    CalendarCut,
    Trial,
    count_from_newest,
    hold_out_items,
    split,
)
from recommender.engine.settings import Settings

MIN_TRIALS = 100  # with fewer, a difference in scores is mostly noise
LATER_SHARES = (0.1, 0.3)  # of the rows to cut off: the first that gives enough trials
MAX_TRIALS = 2000  # of each kind
MAX_SCORES = 20_000_000  # trials × items, so that a large catalogue gets fewer trials
MAX_ROWS = 1_000_000  # a larger site is sampled
MAX_ITEMS = 25_000
MAX_UNRATED = 5000  # items
NEW_ITEM_FOLDS, NEW_ITEM_TRIALS = 3, 500  # the latter in each
MIN_REPEATS = 50  # items bought again, for the weights of purchases to be fitted


@dataclass
class Validation:
    """Every trial has a liked item."""

    fitter: ModelFitter  # without the held-out rows
    trials: list[Trial]  # which are reported
    cut: CalendarCut | None = None  # if there is none, rows were held out at random
    later_trials: list[Trial] = field(default_factory=list)  # which only teach the blend
    _models: dict[Settings, Model] = field(default_factory=dict)
    _first: tuple[Settings, Examples] | None = None

    @classmethod
    def prepare(cls, whole: ModelFitter) -> Self | None:
        """Cut the calendar if the dates allow it. Return None for a site that is too small."""
        sample = _sample(whole)
        log = sample.log
        if by_calendar := cls._cut_calendar(sample):
            return by_calendar
        if _is_mostly_ordered(log):  # a random fifth would let the model see the future
            return None
        matrix = RatingMatrix.from_log(log).drop_dates()
        rest, trials = split(matrix, _hold_out_at_random(matrix), 2 * _count_trials(log))
        if len(trials) < MIN_TRIALS:
            return None
        return cls(sample.with_log(rest), trials)

    def go_back(self) -> Self | None:
        """Return the validation that the site would have had at the moment of this one's cut."""
        return self._cut_calendar(self.fitter)

    @classmethod
    def _cut_calendar(cls, whole: ModelFitter) -> Self | None:
        count = _count_trials(whole.log)
        for share in LATER_SHARES:
            if cut := CalendarCut.find(whole.log, share):
                trials = _with_likes(cut.list_trials(count))
                later = _with_likes(cut.list_later_trials(count))
                if len(trials) < MIN_TRIALS:  # few people come back, so most lists are for a visit
                    trials, later = trials + later, []
                if len(trials) >= MIN_TRIALS:
                    return cls(whole.with_log(cut.past), trials, cut, later)
        return None

    @cached_property
    def catalogue(self) -> Catalogue:
        fitter = self.fitter
        return Catalogue.build(fitter.categories, fitter.log.item_count, fitter.content.names)

    def fit(self, settings: Settings) -> Model:
        if settings not in self._models:
            self._models[settings] = self.fitter.fit(settings)
        return self._models[settings]

    def forget_all_but(self, settings: Settings) -> None:
        """Free the models of other settings, and what only fitting more of them would need."""
        self._models = {settings: self.fit(settings)}
        self.fitter.forget_statistics()

    def gather_examples(self, settings: Settings) -> Examples:
        """Of the new items that people went on to like.

        Settings change only the networks, so the candidates found with the first serve for all.
        """
        model = self.fit(settings)
        if not self._first:
            trials = self.trials + self.later_trials
            self._first = settings, Examples.gather(model, self.catalogue, trials, Query())
        first_settings, examples = self._first
        if settings == first_settings or not isinstance(model.scorer, GaussianScorer):
            return examples
        return examples.with_networks(model.scorer, self.catalogue)

    def gather_orders(self, model: Model) -> Examples | None:
        """Of people's next orders, unless few things are ever bought again."""
        if not (cut := self.cut):
            return None
        purchases = cut.log.number_pairs()[cut.log.kinds == Kind.PURCHASE]
        if len(purchases) - len(np.unique(purchases)) < MIN_REPEATS:
            return None
        count = _count_trials(cut.log)
        trials = _with_likes(cut.list_trials(count, True) + cut.list_later_trials(count, True))
        return (
            Examples.gather(model, self.catalogue, trials, Query(include_seen=True))
            if trials
            else None
        )

    def gather_new_items(self, settings: Settings) -> list[Examples]:
        """Of the items that people liked among some whose rows are all hidden, as if just added.

        Few likes are of rare items, so the other trials cannot tell how to rank those.
        """
        found: list[Examples] = []
        whole = self.fitter.matrix.drop_dates()
        for fold in range(NEW_ITEM_FOLDS if self.fitter.content.similarity else 0):
            items, rest, trials = hold_out_items(whole, fold, NEW_ITEM_TRIALS)
            fitter = self.fitter.with_log(rest)
            # No network could hold these items, so none is learned.
            fitter.groups, fitter.stars = [np.flatnonzero(fitter.matrix.has_enough_raters)], None
            if len(fitter.groups[0]) and (trials := _with_likes(trials)):
                model, query = fitter.fit(settings, networks=[]), Query(only_ids=items.tolist())
                found.append(Examples.gather(model, self.catalogue, trials, query))
        return found

    def cross_validate(self, model: Model, examples: Examples) -> Array:
        """Return each trial's NDCG, with a blend fitted on the other half of the people."""
        scores = np.empty(len(self.trials))
        for half in (0, 1):
            weights = examples.select(examples.people % 2 != half).fit(Weights())
            own = [n for n, trial in enumerate(self.trials) if trial.person % 2 == half]
            blended = replace(model, blend=Blend(weights))
            scores[own] = self.score(blended, [self.trials[n] for n in own])
        return scores

    def score(self, model: Model, trials: Sequence[Trial]) -> Array:
        """Return the NDCG of the list that each trial would be given."""
        rankings = rank(model, self.catalogue, [t.seen for t in trials], Query(LIST_LENGTH))
        return score_ndcg([r.items for r in rankings], [t.liked for t in trials], LIST_LENGTH)


def _count_trials(log: EventLog) -> int:
    return min(MAX_TRIALS, MAX_SCORES // max(log.item_count, 1))


def _with_likes(trials: Sequence[Trial]) -> list[Trial]:
    return [trial for trial in trials if len(trial.liked)]


def _is_mostly_ordered(log: EventLog) -> bool:
    """False if half of the rows have no date, or only that of the moment they were all loaded."""
    sizes = np.unique(log.times[~np.isnan(log.times)], return_counts=True)[1]
    return bool(sizes.sum() - sizes.max(initial=0) > len(log) / 2)


def _sample(whole: ModelFitter) -> ModelFitter:
    """Keep the most rated items, the unrated that are most like them, and a sample of the users.

    Items are renumbered, so that arrays are only as long as the sample needs.
    """
    log, rng = whole.log, np.random.default_rng(0)
    counts = np.bincount(log.items, minlength=log.item_count)
    if np.count_nonzero(counts) > MAX_ITEMS:
        log = log.select(to_mask(top_k(counts, MAX_ITEMS), log.item_count)[log.items])
    if len(log) > MAX_ROWS:
        log = log.select((rng.random(log.user_count) < MAX_ROWS / len(log))[log.users])
    kept = to_mask(log.items, log.item_count)
    if whole.content.similarity:  # or no unrated item could lead a list
        rated, unrated = np.flatnonzero(counts), np.flatnonzero(counts == 0)
        support = whole.content.similarity.links.add_up(rated, counts[rated], len(counts))
        kept[unrated[top_k(support[unrated], MAX_UNRATED)]] = True
    numbers = kept.cumsum(dtype=np.int32) - 1
    return ModelFitter(
        whole.engine,
        replace(log, items=numbers[log.items], item_count=int(kept.sum())),
        [numbers[items[kept[items]]] for items in whole.categories],
        whole.content.select(np.flatnonzero(kept), len(kept)),
    )


def _hold_out_at_random(log: EventLog) -> Array:
    """Mask a fifth of some users' ratings and purchases, and never all of a user's rows.

    They are drawn independently. A fixed number from each basket would break up its pairs more
    often than chance, and make the networks look weaker than they are.
    """
    rng, lengths = np.random.default_rng(0), np.diff(log.starts)
    quotas = rng.binomial(lengths, 0.2)
    held = count_from_newest(log) <= np.where(quotas < lengths, quotas, 0)[log.users]
    held &= is_had(log.kinds)
    users = rng.permutation(np.unique(log.users[held & is_liked(log.levels)]))[: 2 * MAX_TRIALS]
    return held & np.isin(log.users, users[quotas[users].cumsum() <= 50_000])
