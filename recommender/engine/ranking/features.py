"""What is known of each person and each item, as numbers that the blend weighs.

The names are those of `Weights`. An array is (people, items), or (1, items) if it is the same for
everyone. A feature is 0 where nothing is known: for the items past the end of its array, which are
newer than the model, and for all items if it is left out.
"""

from collections.abc import Sequence

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.data.evidence import RECENT, Evidence
from recommender.engine.data.history import History
from recommender.engine.gaussian.scorer import GaussianScorer, Observations
from recommender.engine.model import Model
from recommender.engine.ranking.habits import describe_interest, describe_purchases

Features = dict[str, Array]

# The row of `Evidence.weigh` that each feature is computed from.
NETWORK_ROWS = {"networks_recent": 0, "networks_all": 1}
TASTE_ROWS = {"tastes_recent": 0, "tastes_all": 1}
DISLIKE_ROW = 2
NEGLIGIBLE = 1e-3


def compute_features(
    model: Model,
    catalogue: Catalogue,
    histories: Sequence[History],
    evidence: Sequence[Evidence],
    with_repeats: bool,
) -> Features:
    features = {"popularity": model.log_popularity[None]}
    if model.trends:
        features |= {"trend": model.trends.trend[None], "youth": model.trends.youth[None]}
    if model.repeat_rates is not None and model.repeat_rates.any():
        features["repeat_rate"] = model.repeat_rates[None]
    if not any(len(own.items) for own in evidence):
        return features
    doubts = np.array([[max(own.values.clip(0).sum(), 1) ** -0.5] for own in evidence], np.float32)
    features["popularity_if_new"] = doubts * model.log_popularity
    if len(catalogue.category_ids):
        features["categories"] = np.array([_compare_categories(catalogue, own) for own in evidence])
    if isinstance(model.scorer, GaussianScorer):
        features |= _consult_networks(model.scorer, evidence)
    if model.stars:
        chances = np.log(model.stars.estimate_like_probabilities(histories))
        features["like_probability"] = chances[:, :-1] - chances[:, -1:]  # an unknown item's
    features |= describe_interest(histories, len(catalogue), model.newest_time)
    if with_repeats:
        features |= describe_purchases(histories, len(catalogue))
    return features


def compress(scores: Array) -> Array:
    """Return log(1 + score), or 0 for a negative one: the tenth reason adds less than the first."""
    scores = np.maximum(scores, 0)
    scores += 1
    return np.log(scores, out=scores)


def gather(feature: Array, items: Array) -> Array:
    """Return a feature's values for (people, places) items."""
    width = feature.shape[1]
    if not width:
        return np.zeros(items.shape, np.float32)
    return np.take_along_axis(feature, items.clip(max=width - 1), axis=1) * (items < width)


def _consult_networks(scorer: GaussianScorer, evidence: Sequence[Evidence]) -> Features:
    rows: list[list[Observations]] = [[], [], []]
    for own in evidence:
        weights = own.weigh()
        matters = (weights > NEGLIGIBLE) & (own.items < len(scorer.gains))
        for people, x, kept in zip(rows, weights, matters, strict=True):
            people.append((own.items[kept], x[kept]))
    is_used = [any(len(items) for items, _ in people) for people in rows]
    features: Features = {}
    for score, names in ((scorer.infer, NETWORK_ROWS), (scorer.project, TASTE_ROWS)):
        features |= {name: compress(score(rows[n])) for name, n in names.items() if is_used[n]}
    if is_used[DISLIKE_ROW]:
        features["dislikes"] = -compress(scorer.infer(rows[DISLIKE_ROW]))
    return features


def _compare_categories(catalogue: Catalogue, evidence: Evidence) -> Array:
    """Return the cosine of each item's categories and those of the person's evidence."""
    values = evidence.opinions * (1 + np.exp(evidence.ages / -RECENT))
    values *= catalogue.category_weights[evidence.items]
    profile = catalogue.sum_by_category(evidence.items, values)
    profile = profile / max(np.linalg.norm(profile), 0.5)
    totals = np.bincount(
        catalogue.member_items, profile[catalogue.member_categories], len(catalogue)
    )
    return (totals * catalogue.category_weights).astype(np.float32)
