"""How well each item suits each person: their features, weighed by the model's blend."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from operator import is_
from typing import NamedTuple, Self

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.blend import FEATURES, Weights
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.data.evidence import Evidence, gather_evidence
from recommender.engine.data.history import History, Kind
from recommender.engine.discrete.scorer import DiscreteScorer
from recommender.engine.gaussian.scorer import GaussianScorer
from recommender.engine.model import Model
from recommender.engine.ranking.features import Features, compute_features, gather
from recommender.engine.stars.model import Posterior


class Profile(NamedTuple):
    """What one person's scores are computed from."""

    history: History
    evidence: Evidence
    weights: Weights
    posterior: Posterior | None  # in the star model

    @classmethod
    def build(
        cls,
        model: Model,
        history: History,
        posterior: Posterior | None = None,
        with_repeats: bool = False,
    ) -> Self:
        evidence = gather_evidence(history)
        is_buyer = with_repeats and Kind.PURCHASE in history.events.kinds
        weights = model.blend.with_repeats if is_buyer else model.blend.new
        if not len(evidence.items):
            weights = weights.for_stranger()
        elif not _has_links(model, evidence.items[evidence.values > 0]):
            weights = weights.for_newcomer()
        return cls(history, evidence, weights, posterior)


@dataclass(frozen=True)
class Scores:
    profiles: list[Profile]
    features: Features
    weights: dict[str, Array]  # (people, 1) for each feature
    totals: Array  # (people, items) logarithms: Σ weight · feature

    @classmethod
    def compute(
        cls, model: Model, catalogue: Catalogue, histories: Sequence[History], with_repeats: bool
    ) -> Self:
        posteriors = model.stars.infer_people(histories) if model.stars else []
        people = zip_longest(histories, posteriors)
        profiles = [Profile.build(model, *person, with_repeats) for person in people]
        evidence = [profile.evidence for profile in profiles]
        features = compute_features(model, catalogue, histories, evidence, posteriors, with_repeats)
        table = np.array([list(vars(own.weights).values()) for own in profiles], np.float32)
        weights = dict(zip(FEATURES, table.T[..., None], strict=True))
        shape = len(histories), len(catalogue)
        return cls(profiles, features, weights, _add_terms(features, weights, shape))

    def look_up(self, name: str, items: Array) -> Array:
        """Return one feature's values for (people, places) items."""
        if name not in self.features:
            return np.zeros(items.shape, np.float32)
        return gather(self.features[name], items)

    def sum_terms(self, names: Sequence[str], items: Array) -> Array:
        """Return what some features add to the totals of (people, places) items."""
        present = [name for name in names if name in self.features]
        terms = (self.weights[name] * self.look_up(name, items) for name in present)
        return sum(terms, np.zeros(items.shape))


class ScoreCache:
    """One person's latest scores, which the several lists on a page can share."""

    def __init__(self) -> None:
        self._inputs: tuple[object, ...] = (None, None, None)

    def compute(
        self, model: Model, catalogue: Catalogue, histories: Sequence[History], with_repeats: bool
    ) -> Scores:
        """Like `Scores.compute`, but the histories must be the same in every call."""
        inputs = model, catalogue, with_repeats
        if not all(map(is_, inputs, self._inputs, strict=True)):
            self._scores = Scores.compute(model, catalogue, histories, with_repeats)
            self._inputs = inputs
        return self._scores


def _add_terms(features: Features, weights: dict[str, Array], shape: tuple[int, int]) -> Array:
    """The features that are the same for a whole batch of people take one matrix product."""
    shared = [name for name, feature in features.items() if len(feature) < shape[0]]
    rows = np.zeros((len(shared), shape[1]), np.float32)
    for row, name in zip(rows, shared, strict=True):
        row[: features[name].shape[1]] = features[name]
    totals = np.array([weights[name] for name in shared], np.float32).reshape(-1, shape[0]).T @ rows
    for name, feature in features.items():
        if name not in shared:
            totals[:, : feature.shape[1]] += weights[name] * feature
    return totals


def put_posteriors_first(
    scorer: DiscreteScorer, histories: Sequence[History], totals: Array, eligible: Array, count: int
) -> tuple[Array, Array]:
    """Rank as the paper does, and use the totals only for the items that no network answers for.

    Return the new totals, and whether a network gave each.
    """
    size = len(scorer.mapping.bits)
    posteriors = np.zeros(totals.shape)
    known = [history.restrict(size) for history in histories]
    posteriors[:, :size] = scorer.score(known, eligible[:, :size], count)
    answered = posteriors > 0
    logs = np.log(posteriors, where=answered, out=posteriors)
    rest = totals - totals.max(axis=1, keepdims=True) + logs.min(axis=1, keepdims=True) - 1
    return np.where(answered, logs, rest), answered


def _has_links(model: Model, items: Array) -> bool:
    """Whether networks, content or orders say anything of what goes with any of these items."""
    known = items[items < model.item_count]
    if isinstance(model.scorer, GaussianScorer) and not model.mapping.is_unplaced[known].all():
        return True
    return any(links.count(items).any() for links in (model.similarity.links, model.companions))
