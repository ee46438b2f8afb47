"""What is known of each person and each item, as numbers that the blend weighs.

The names are those of `Weights`. An array is (people, items), or (1, items) if it is the same for
everyone. A feature is 0 where nothing is known: for the items past the end of its array, which are
newer than the model, and for all items if it is left out.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.data.evidence import RECENT, Evidence, Observations
from recommender.engine.data.history import History
from recommender.engine.gaussian.scorer import GaussianScorer
from recommender.engine.model import Model
from recommender.engine.ranking.habits import describe_interest, describe_purchases
from recommender.engine.stars.model import Posterior

Features = dict[str, Array]

# The row of `Evidence.weights` that each feature is computed from.
NETWORK_ROWS = {"networks_recent": 0, "networks_all": 1}
TASTE_ROWS = {"tastes_recent": 0, "tastes_all": 1}
CONTENT_ROWS = {"content_recent": 0, "content_all": 1}
DISLIKE_ROW = 2
IF_RARE = {"content_all": "content_if_rare", "tastes_all": "tastes_if_rare"}


def compute_features(
    model: Model,
    catalogue: Catalogue,
    histories: Sequence[History],
    evidence: Sequence[Evidence],
    posteriors: Sequence[Posterior],
    with_repeats: bool,
) -> Features:
    features = {"popularity": model.log_popularity[None]}
    if model.trends:
        features |= {"trend": model.trends.trend[None], "youth": model.trends.youth[None]}
    if model.repeat_rates is not None and model.repeat_rates.any():
        features["repeat_rate"] = model.repeat_rates[None]
    if not any(len(own.items) for own in evidence):
        return features
    doubts = np.array([[max(np.maximum(own.values, 0).sum(), 1) ** -0.5] for own in evidence])
    features["popularity_if_new"] = doubts.astype(np.float32) * model.log_popularity
    if len(catalogue.category_ids):
        features["categories"] = _compare_categories(catalogue, evidence)
    features |= _follow_links(model, evidence, len(catalogue))
    if model.companions:
        named = [(own.items, own.values) for own in evidence]
        features["same_order"] = compress(model.companions.add_up_each(named, len(catalogue)))
    if catalogue.creators:
        features["creator_size"] = catalogue.creator_sizes[None]
    if len(catalogue.series.members):
        features |= _describe_series(catalogue, evidence)
    if model.similarity and (is_rare := model.find_rare(len(catalogue))[None]).any():
        features["rare"] = is_rare
        _set_rare_apart(features, is_rare)
    if model.expected_popularity is not None:
        features["expected_popularity"] = model.expected_popularity[None]
    if model.term_lifts is not None:
        features["term_lift"] = model.term_lifts[None]
    if model.stars:
        features["like_probability"] = model.stars.compare_like_probabilities(posteriors)
    features |= describe_interest(histories, len(catalogue), model.newest_time)
    if with_repeats:
        features |= describe_purchases(histories, len(catalogue))
    return features


def compress(scores: Array) -> Array:
    """Turn each score, in place, into log(1 + score), or 0 for a negative one.

    So the tenth reason adds less than the first.
    """
    scores += 1
    np.maximum(scores, 1, out=scores)
    return np.log(scores, out=scores)


def gather(feature: Array, items: Array) -> Array:
    """Return a feature's values for (people, places) items."""
    people, width = feature.shape
    if items.max(initial=-1) < width:
        return feature[np.arange(people)[:, None], items]
    if not width:
        return np.zeros(items.shape, np.float32)
    return gather(feature, np.minimum(items, width - 1)) * np.float32(items < width)


def follow_networks(scorer: GaussianScorer, evidence: Sequence[Evidence]) -> Features:
    """Return the features that are the networks' posteriors, given the likes."""
    return _add_up(scorer.infer, NETWORK_ROWS, evidence, len(scorer.gains))


def _follow_links(model: Model, evidence: Sequence[Evidence], item_count: int) -> Features:
    """Return the features that are sums over a person's evidence."""
    features: Features = {}
    dislikes = {"dislikes": DISLIKE_ROW}
    against: list[Array] = []
    if isinstance(scorer := model.scorer, GaussianScorer):
        features |= follow_networks(scorer, evidence)
        features |= _add_up(scorer.project, TASTE_ROWS, evidence, model.item_count)
        against += _add_up(scorer.infer, dislikes, evidence, model.item_count).values()
    if model.similarity:
        infer = partial(model.similarity.infer, item_count=item_count)
        features |= _add_up(infer, CONTENT_ROWS, evidence, item_count)
        against += _add_up(infer, dislikes, evidence, item_count).values()
    if against:
        features["dislikes"] = np.zeros((len(evidence), item_count), np.float32)
    for values in against:
        features["dislikes"][:, : values.shape[1]] -= values
    return features


def _add_up(
    score: Callable[[list[Observations]], Array],
    rows: dict[str, int],
    evidence: Sequence[Evidence],
    known_items: int,
) -> Features:
    """Score some rows of the evidence on the first so many items. Leave out any that is empty."""
    features = {}
    for name, row in rows.items():
        people = [own.observations[row] for own in evidence]
        if any(len(items) for items, _ in people):
            known = [(items[items < known_items], x[items < known_items]) for items, x in people]
            features[name] = compress(score(known))
    return features


def _set_rare_apart(features: Features, is_rare: Array) -> None:
    """Move the values of the items that no network holds to features with weights of their own."""
    for name, name_if_rare in IF_RARE.items():
        if name in features:
            features[name_if_rare] = features[name] * is_rare[:, : features[name].shape[1]]
            features[name] -= features[name_if_rare]
    if "tastes_recent" in features:
        features["tastes_recent"] *= ~is_rare[:, : features["tastes_recent"].shape[1]]


def _describe_series(catalogue: Catalogue, evidence: Sequence[Evidence]) -> Features:
    series = catalogue.series
    sequels, prequels = np.zeros((2, len(evidence), len(catalogue)), np.float32)
    for person, own in enumerate(evidence):
        places, items = series.find_sequels(own.items)
        sequels[person, items] = own.opinions[places].clip(max=1)
        prequels[person, series.find_prequels(own.items[own.is_keen])[1]] = 1
    return {
        "sequel": sequels,
        "prequel": prequels,
        "in_series": series.is_volume[None],
        "side_story": series.is_side_story[None],
        "lateness": series.lateness[None],
    }


def _compare_categories(catalogue: Catalogue, evidence: Sequence[Evidence]) -> Array:
    """Return the cosine of each item's categories and those of each person's evidence."""
    members, weights, people = catalogue.categories, catalogue.category_weights, []
    for own in evidence:
        values = own.opinions * (1 + np.exp(own.ages / -RECENT))
        people.append((own.items, values * weights.take(own.items)))
    profiles = members.add_up_each(people, len(catalogue.category_ids))
    profiles /= np.maximum(np.sqrt(np.vecdot(profiles, profiles)), 0.5)[:, None]
    return members.multiply_each(profiles, len(catalogue)) * weights
