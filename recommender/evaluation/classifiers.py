"""The two Bayesian classifiers that the paper cites. Each item has a classifier of its own.

The class is the item's rating, and the features are the person's other ratings. Missing ones are
left out: P(class | ratings) ∝ P(class) · Π_rated P(rating | class).
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax, softmax

from ratings.errors import InputError
from recommender.engine.arrays import Array, top_k
from recommender.engine.data.history import History
from recommender.engine.discrete.states import MAX_STATES, state_levels, to_states
from recommender.engine.selection.splits import Trial
from recommender.evaluation.methods import Builder, Method
from recommender.evaluation.protocols import Split

# The tables have (features × states) × (targets × states) numbers, so only the most rated are used.
MAX_FEATURES = 300
MAX_TARGETS = 2000
MAX_USERS = 2000  # for gradient ascent
MAX_STEPS = 12


class SimpleBayes(Method):
    """The Simple Bayesian Classifier: its probabilities are frequencies, with one added to each."""

    def __init__(self, split: Split) -> None:
        matrix = split.matrix.select(~np.isnan(split.matrix.levels))
        if not len(matrix):
            raise InputError("it needs ratings, not only purchases")
        self.states = min(len(split.data.scale.choices), MAX_STATES)
        self.targets = top_k(matrix.counts, MAX_TARGETS)[: np.count_nonzero(matrix.counts)]
        self.features = min(MAX_FEATURES, len(self.targets))  # they are the first targets
        self.positions = np.full(matrix.item_count, -1)
        self.positions[self.targets] = np.arange(len(self.targets))
        self.learn(self.encode([matrix.history(user) for user in range(matrix.user_count)]))

    def encode(self, histories: list[History]) -> csr_array:
        """Return (people, targets × states), with a 1 for each rating."""
        rows = []
        for history in histories:
            own = history.select((self.positions[history.items] >= 0) & ~np.isnan(history.levels))
            rows.append(
                self.positions[own.items] * self.states + to_states(own.levels, self.states)
            )
        starts, shape = (
            np.cumsum([0, *map(len, rows)]),
            (len(rows), len(self.targets) * self.states),
        )
        return csr_array((np.ones(starts[-1], np.float32), np.concatenate(rows), starts), shape)

    def learn(self, ratings: csr_array) -> None:
        """Set log P(class), (targets, states), and log P(rating | class), (features, states, …)."""
        self.priors = log_softmax(np.log1p(ratings.sum(axis=0)).reshape(-1, self.states), axis=1)
        self.tables = self.normalise(np.log1p(self.sum_by_feature(ratings, ratings).toarray()))

    def sum_by_feature(self, ratings: csr_array, values: Any) -> Any:
        return ratings[:, : self.features * self.states].T @ values

    def normalise(self, logits: Array) -> Array:
        tables = log_softmax(logits.reshape(self.features, self.states, -1, self.states), axis=1)
        own = np.arange(self.features)
        tables[own, :, own] = -np.log(self.states)  # an item says nothing of itself
        return np.ascontiguousarray(tables)  # or each list would copy them

    def classify(self, ratings: csr_array) -> Array:
        """Return (people, targets, states) posteriors."""
        size = self.features * self.states
        sums = ratings[:, :size] @ self.tables.reshape(size, -1)
        return softmax(sums.reshape(len(sums), -1, self.states) + self.priors, axis=2)

    def score(self, trial: Trial, eligible: Array) -> Array:
        """An item's score is its expected level."""
        levels = np.full(len(self.positions), np.nan)
        levels[self.targets] = self.classify(self.encode([trial.seen]))[0] @ state_levels(
            self.states
        )
        return levels

    def predict(self, trial: Trial, items: Array) -> Array:
        return self.score(trial, np.ones(len(self.positions), bool))[items]


class NbElr(SimpleBayes):
    """The same structure, with Extended Logistic Regression.

    It starts from the frequencies, and climbs the gradient of the conditional likelihood for as
    long as that also rises for a tenth of the people, who are kept aside.
    """

    def learn(self, ratings: csr_array) -> None:
        people = np.random.default_rng(0).permutation(ratings.shape[0])
        aside = ratings[people[: len(people) // 10 + 1][:MAX_USERS]]
        rest = ratings[people[aside.shape[0] :]]
        super().learn(rest)
        rest, rate, best = rest[:MAX_USERS], 0.1, self.measure_likelihood(aside)
        for _ in range(MAX_STEPS):
            before = self.priors, self.tables
            prior_step, table_step = self.find_gradients(rest)
            self.priors = log_softmax(self.priors + rate * prior_step, axis=1)
            self.tables = self.normalise(self.tables + rate * table_step)
            if (likelihood := self.measure_likelihood(aside)) > best:
                best = likelihood
            else:
                (self.priors, self.tables), rate = before, rate / 3

    def find_gradients(self, ratings: csr_array) -> tuple[Array, Array]:
        """Of the log-likelihood, by the logits whose softmaxes are the priors and the tables."""
        posteriors = self.classify(ratings)
        actual = ratings.toarray().reshape(posteriors.shape)
        errors = actual - posteriors * actual.sum(axis=2, keepdims=True)
        sums = self.sum_by_feature(ratings, errors.reshape(len(errors), -1)).reshape(
            self.tables.shape
        )
        return errors.sum(axis=0), sums - np.exp(self.tables) * sums.sum(axis=1, keepdims=True)

    def measure_likelihood(self, ratings: csr_array) -> float:
        posteriors = self.classify(ratings).reshape(ratings.shape)
        return float(np.log(posteriors[ratings.nonzero()].clip(1e-30)).sum())


CLASSIFIERS: dict[str, Builder] = {"simple-bayes": SimpleBayes, "nb-elr": NbElr}
