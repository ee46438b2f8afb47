"""Fit the blend's weights to what people went on to like."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Self

import numpy as np

from recommender.engine.arrays import Array, map_in_threads
from recommender.engine.blend import CONTENT_FEATURES, FEATURES, NETWORK_FEATURES, Weights
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.gaussian.scorer import GaussianScorer
from recommender.engine.model import Model
from recommender.engine.ranking.features import follow_networks, gather
from recommender.engine.ranking.filters import Query, find_eligible
from recommender.engine.ranking.order import order_items, pick_best
from recommender.engine.ranking.pipeline import split_batches
from recommender.engine.ranking.scores import Scores
from recommender.engine.selection.metrics import LIST_LENGTH, find_hits, list_gains, score_hits
from recommender.engine.selection.splits import Trial
from recommender.engine.softmax import fit_softmax

# Only the top of a list matters, so the weights are fitted on its candidates alone, and then
# again on those that lead under the result.
CANDIDATES, FINALISTS = 150, 50
RARE_CANDIDATES = 30
PRIOR_STRENGTH = 8.0  # about how many lists' worth of belief there is in the defaults
PADDING = -100  # the offset of a place that no item fills
# Whatever predicts best, a like must never lower an item, and a dislike must. Nor may obscure
# items lead once the evidence runs out.
LOWEST = (
    dict.fromkeys(
        [*NETWORK_FEATURES, *CONTENT_FEATURES, "tastes_if_rare", "categories", "sequel", "prequel"],
        0.0,
    )
    | dict.fromkeys(["popularity_if_new", "trend", "viewed", "saved"], 0.0)
    | {
        "networks_all": 0.1,
        "dislikes": 0.1,
        "like_probability": 0.5,
        "popularity": 0.05,
    }
)


@dataclass(frozen=True)
class Examples:
    """The leading candidates of some trials. Arrays are (trials, candidates, …)."""

    items: Array
    features: Array  # in the order of FEATURES
    is_liked: Array
    offsets: Array  # 0, or PADDING
    liked_counts: Array  # (trials,) among all items
    people: Array  # (trials,)
    evidence: Array  # (trials,) objects

    @classmethod
    def gather(
        cls, model: Model, catalogue: Catalogue, trials: Sequence[Trial], query: Query
    ) -> Self:
        """Trials of people who are ranked as newcomers have nothing to teach, and are left out."""
        fitted = (model.blend.new, model.blend.with_repeats)

        def gather_batch(people: slice) -> Examples:
            histories, liked = [t.seen for t in trials[people]], [t.liked for t in trials[people]]
            scores = Scores.compute(model, catalogue, histories, query.include_seen)
            eligible = find_eligible(catalogue, histories, query)
            items, lengths = order_items(_favour_rare(scores, eligible), eligible, CANDIDATES)
            items = np.pad(items, [(0, 0), (0, CANDIDATES - items.shape[1])])
            features = np.stack([scores.look_up(name, items) for name in FEATURES], axis=-1)
            is_real = np.arange(CANDIDATES) < lengths[:, None]
            hits = find_hits(list(items), liked, CANDIDATES) & is_real
            offsets = np.where(is_real, 0, PADDING).astype(np.float32)
            used = [profile.weights in fitted for profile in scores.profiles]
            columns = (
                items,
                features,
                hits,
                offsets,
                [*map(len, liked)],
                [t.person for t in trials[people]],
                [profile.evidence for profile in scores.profiles],
            )
            return cls(*(np.asarray(column)[used] for column in columns))

        return cls.join(list(map_in_threads(gather_batch, split_batches(len(trials), catalogue))))

    @classmethod
    def join(cls, parts: Sequence[Examples]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def with_networks(self, scorer: GaussianScorer, catalogue: Catalogue) -> Examples:
        """Keep the candidates, and all that is known of them but what the networks say of likes."""
        features = self.features.copy()

        def update_batch(rows: slice) -> None:
            for name, values in follow_networks(scorer, self.evidence[rows].tolist()).items():
                features[rows, :, FEATURES.index(name)] = gather(values, self.items[rows])

        list(map_in_threads(update_batch, split_batches(len(features), catalogue)))
        return replace(self, features=features)

    def select(self, trials: Array) -> Examples:
        return Examples(*(column[trials] for column in vars(self).values()))

    def fit(self, defaults: Weights) -> Weights:
        weights = self._fit(np.array(astuple(defaults)))
        return Weights(*self._keep_best(weights, FINALISTS)._fit(weights).round(3).tolist())

    def score(self, weights: Weights, length: int) -> Array:
        """Return each trial's NDCG, if its candidates are ranked by these weights."""
        return score_hits(
            self._keep_best(np.array(astuple(weights)), length).is_liked, self.liked_counts
        )

    def _fit(self, prior: Array) -> Array:
        """A like counts as it does in NDCG: for less, the more likes its trial has."""
        useful = self.is_liked.any(axis=1)
        varies = self.features.any(axis=(0, 1))
        if not useful.any():
            return prior
        ideals = list_gains(LIST_LENGTH).cumsum()[self.liked_counts.clip(max=LIST_LENGTH) - 1]
        weights = prior.copy()
        weights[varies] = fit_softmax(
            self.features.compress(varies, axis=-1)[useful],
            (self.is_liked / ideals[:, None]).astype(np.float32)[useful],
            self.offsets[useful],
            prior[varies],
            np.array([LOWEST.get(name, -np.inf) for name in FEATURES])[varies],
            np.full(varies.sum(), PRIOR_STRENGTH),
        )
        return weights

    def _keep_best(self, weights: Array, count: int) -> Examples:
        totals = self.features @ weights.astype(np.float32) + self.offsets
        best = np.arange(len(totals))[:, None], np.argsort(-totals, axis=1)[:, :count]
        names = ("items", "features", "is_liked", "offsets")
        return replace(self, **{name: getattr(self, name)[best] for name in names})


def _favour_rare(scores: Scores, eligible: Array) -> Array:
    """Return totals that make each person's best rare items candidates.

    Otherwise a fit could raise such items above all others, and never see that it had.
    """
    totals = scores.totals.copy()
    if "rare" in scores.features:
        for row, allowed in zip(totals, eligible & scores.features["rare"], strict=True):
            row[pick_best(row, allowed, RARE_CANDIDATES)] = np.inf
    return totals
