"""The methods that are compared. Each is built from the training ratings alone."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ratings.errors import InputError
from recommender.engine.arrays import Array
from recommender.engine.content.learning import learn_content
from recommender.engine.content.terms import PARTS, vectorise
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.data.history import Kind, is_liked
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.data.popularity import score_popularity
from recommender.engine.discrete.scorer import DiscreteScorer
from recommender.engine.fitting import ModelFitter
from recommender.engine.ranking.filters import Query, find_eligible
from recommender.engine.ranking.order import pick_best
from recommender.engine.ranking.pipeline import rank
from recommender.engine.selection.baselines import count_recent_likes, try_half_lives
from recommender.engine.selection.plan import make_plan
from recommender.engine.selection.splits import CalendarCut, Trial
from recommender.engine.settings import ENGINES, Settings
from recommender.evaluation.protocols import MAX_TESTED_USERS, Split


class Method:
    """A subclass scores the items, and may predict ratings too."""

    def score(self, trial: Trial, eligible: Array) -> Array:
        """Return each item's score, or NaN for one that the method would not offer."""
        raise NotImplementedError

    def rank(self, catalogue: Catalogue, trials: Sequence[Trial], query: Query) -> list[Array]:
        """Return each person's list."""
        lists = []
        for trial in trials:
            (eligible,) = find_eligible(catalogue, [trial.seen], query)
            scores = self.score(trial, eligible)
            lists.append(pick_best(scores, eligible & ~np.isnan(scores), query.limit))
        return lists

    def predict(self, trial: Trial, items: Array) -> Array:
        """Return each item's predicted level, or NaN to leave it to the item's mean."""
        return np.full(len(items), np.nan)


Builder = Callable[[Split], Method]


class Popularity(Method):
    def __init__(self, split: Split) -> None:
        matrix = split.matrix
        self.scores = score_popularity(matrix.items, matrix.levels, 1, matrix.item_count)

    def score(self, trial: Trial, eligible: Array) -> Array:
        return self.scores


class RecentPopularity(Popularity):
    """Likes that decay, with the half-life that does best on an earlier cut of the calendar."""

    def __init__(self, split: Split) -> None:
        cut = CalendarCut.find(split.log)
        trials = [t for t in cut.list_trials(MAX_TESTED_USERS) if len(t.liked)] if cut else []
        if not cut or not trials:
            raise InputError("it needs dates")
        self.scores = count_recent_likes(split.log, try_half_lives(cut.past, trials)[0])


class PersonalFrequency(Popularity):
    """What the person has bought most often. Popularity breaks ties, and fills the list."""

    def __init__(self, split: Split) -> None:
        if not split.repeats:
            raise InputError("it is for --protocol next-order")
        super().__init__(split)

    def score(self, trial: Trial, eligible: Array) -> Array:
        events = trial.seen.events
        counts = np.bincount(events.items, events.kinds == Kind.PURCHASE, len(self.scores))
        return counts + self.scores / 2


class TfIdf(Method):
    """The sum of an item's cosines with those that the person likes. Ratings teach it nothing."""

    def __init__(self, split: Split) -> None:
        vectors, vocabulary = vectorise(split.data.descriptions.terms, np.ones(PARTS))
        if not vectors:
            raise InputError("it needs items with titles or categories")
        self.vectors = vectors.to_scipy(split.log.item_count, len(vocabulary.keys))

    def score(self, trial: Trial, eligible: Array) -> Array:
        liked = trial.seen.items[is_liked(trial.seen.levels)]
        return self.vectors @ self.vectors[liked].sum(axis=0)


class Networks(Method):
    """One of the site's engines, trained and ranked as on the site."""

    def __init__(self, engine: str, split: Split) -> None:
        data = split.data
        content = learn_content(data.descriptions, RatingMatrix.from_log(split.log))
        fitter = ModelFitter(engine, split.log, data.categories, content)
        if engine == "discrete":  # it is judged on its own predictions, its posterior means
            fitter.stars = None
        plan = make_plan(fitter, Settings(scale_steps=len(data.scale.choices)), retune=True)
        self.model = replace(fitter.fit(plan.settings), blend=plan.blend, trusted=plan.trusted)

    def rank(self, catalogue: Catalogue, trials: Sequence[Trial], query: Query) -> list[Array]:
        rankings = rank(self.model, catalogue, [trial.seen for trial in trials], query)
        return [ranking.items for ranking in rankings]

    def predict(self, trial: Trial, items: Array) -> Array:
        if isinstance(self.model.scorer, DiscreteScorer):
            return self.model.scorer.expect(trial.seen, items)
        if self.model.stars:
            return self.model.stars.forecast(trial.seen, items).expected
        return super().predict(trial, items)


OWN: dict[str, Builder] = {name: partial(Networks, name) for name in ENGINES}
OWN |= {
    "popularity": Popularity,
    "recent-popularity": RecentPopularity,
    "personal-frequency": PersonalFrequency,
    "tf-idf": TfIdf,
}
