"""Which of the items in a person's history moved another item's score most."""

from typing import NamedTuple

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.blend import Weights
from recommender.engine.data.evidence import Evidence, gather_evidence
from recommender.engine.data.history import History, Kind
from recommender.engine.gaussian.scorer import GaussianScorer
from recommender.engine.model import Model
from recommender.engine.ranking.features import DISLIKE_ROW, NETWORK_ROWS, TASTE_ROWS, compress
from recommender.engine.ranking.scores import choose_weights

MAX_REASONS = 3
MIN_REASON = 0.2  # as a share of the strongest; anything less is more noise than explanation
# A score has a small term for nearly every pair of items. A pair is named only if its links are
# this share of the two items' strongest, or its tastes have this cosine.
MIN_LINK = 0.2
MIN_LIKENESS = 0.5


class Contribution(NamedTuple):
    item: int
    amount: float  # what it added to the logarithm of the score, or took away
    kind: Kind


Contributions = list[Contribution]  # the strongest first


def find_reasons(
    model: Model, history: History, items: Array, against: bool = False
) -> list[Contributions]:
    """For each item, what raised its score most, or the dislikes that lowered it.

    Only a like, a purchase or a sign of interest is a reason for an item.
    """
    if not model.scorer or not model.trusted or not len(items):
        return [[] for _ in items]
    evidence = gather_evidence(history)
    is_known = items < model.item_count
    effects = np.zeros((len(items), len(evidence.items)))
    if isinstance(model.scorer, GaussianScorer):
        weights = choose_weights(model, evidence)
        effects[is_known] = _share_out(model.scorer, weights, evidence, items[is_known], against)
    else:
        rated = (evidence.kinds <= Kind.PURCHASE) & (evidence.items < model.item_count)
        known = history.select(_locate(evidence.items[rated], history.items))
        changes = model.scorer.explain(known, items[is_known])
        effects[np.ix_(is_known, rated)] = -changes if against else changes
    effects *= evidence.values < 0 if against else evidence.is_keen
    effects *= items[:, None] != evidence.items
    best = np.argsort(-effects, axis=1)[:, :MAX_REASONS]
    amounts = np.take_along_axis(effects, best, axis=1)
    amounts *= amounts >= MIN_REASON * amounts[:, :1].clip(0)
    columns = (evidence.items[best].tolist(), amounts.tolist(), evidence.kinds[best].tolist())
    return [
        [Contribution(item, x, Kind(kind)) for item, x, kind in zip(*row, strict=True) if x > 0]
        for row in zip(*columns, strict=True)
    ]


def _share_out(
    scorer: GaussianScorer, weights: Weights, evidence: Evidence, items: Array, against: bool
) -> Array:
    """Return (items, evidence): each observation's share of the networks' terms in the blend."""
    is_known = evidence.items < len(scorer.gains)
    sources, x = evidence.items * is_known, evidence.weigh() * is_known
    links, tastes = scorer.look_up_links(sources, items), scorer.compare_tastes(sources, items)
    parts = (
        [(links, {"dislikes": DISLIKE_ROW})]
        if against
        else [(links, NETWORK_ROWS), (tastes, TASTE_ROWS)]
    )
    effects = np.zeros(links.shape)
    for terms, rows in parts:
        own = x[list(rows.values())]
        sums = terms @ own.T
        rates = compress(sums) / sums.clip(1e-9) * [getattr(weights, name) for name in rows]
        effects += terms * (rates @ own)
    return effects * _find_ties(scorer, sources, items, links, tastes)


def _find_ties(
    scorer: GaussianScorer, sources: Array, items: Array, links: Array, tastes: Array
) -> Array:
    """Return (items, sources): whether each pair is close enough to be named."""
    # A link must matter to both ends: an item that is all the rage has one from nearly every other.
    back = scorer.look_up_links(items, sources).T.clip(0)
    strongest = np.outer(*(scorer.weights[ends].max(axis=1) for ends in (items, sources)))
    lengths = [np.linalg.norm(scorer.tastes[ends], axis=1) for ends in (items, sources)]
    is_alike = tastes > MIN_LIKENESS * np.outer(lengths[0] * scorer.gains[items], lengths[1])
    return is_alike | (links * back > MIN_LINK**2 * strongest)


def _locate(items: Array, among: Array) -> Array:
    order = np.argsort(among)
    return order[among[order].searchsorted(items)]
