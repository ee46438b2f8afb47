"""Which of the items in a person's history moved another item's score most."""

from typing import NamedTuple

import numpy as np

from recommender.engine.arrays import Array, top_k
from recommender.engine.data.catalogue import Catalogue
from recommender.engine.data.history import Kind, is_had
from recommender.engine.discrete.scorer import DiscreteScorer
from recommender.engine.gaussian.scorer import GaussianScorer
from recommender.engine.model import Model
from recommender.engine.ranking.features import (
    CONTENT_ROWS,
    DISLIKE_ROW,
    IF_RARE,
    NETWORK_ROWS,
    TASTE_ROWS,
    compress,
)
from recommender.engine.ranking.scores import Profile

# What ties two items together. The first that applies is given.
LINKS = ("series", "creator", "subject", "audience", "order")
MAX_REASONS = 3
MIN_REASON = 0.2  # as a share of the strongest; anything less is more noise than explanation
# A score has a small term for nearly every pair of items. A pair is named only if its links are
# this share of the two items' strongest, or its tastes have this cosine.
MIN_LINK = 0.2
MIN_LIKENESS = 0.5
CONTENT_LEAD = 4  # a shared audience is the better reason, unless content adds this many times more


class Contribution(NamedTuple):
    item: int
    amount: float  # what it added to the logarithm of the score, or took away
    kind: Kind
    link: str  # one of LINKS


Contributions = list[Contribution]  # the strongest first


def find_reasons(
    model: Model, catalogue: Catalogue, profile: Profile, items: Array, against: bool = False
) -> list[Contributions]:
    """For each item, what raised its score most, or the dislikes that lowered it.

    Only a like, a purchase or a sign of interest is a reason for an item. A hidden item is none.
    """
    evidence = profile.evidence
    if not model.trusted or not len(items) or not len(evidence.items):
        return [[] for _ in items]
    by_content = _credit_content(model, catalogue, profile, items, against)
    by_audience = np.zeros(by_content.shape)
    is_known = items < model.item_count
    if isinstance(model.scorer, GaussianScorer):
        by_audience[is_known] = _credit_networks(
            model, model.scorer, profile, items[is_known], against
        )
    elif model.scorer:
        changes = _credit_posteriors(model.scorer, profile, items[is_known])
        by_audience[is_known] = -changes if against else changes
        by_content[by_audience.any(axis=1)] = 0  # where networks answer, they alone rank
    effects = (by_content + by_audience) * (evidence.values < 0 if against else evidence.is_keen)
    effects *= (items[:, None] != evidence.items) & catalogue.visible[evidence.items]
    best = np.argsort(-effects, axis=1)[:, :MAX_REASONS]
    amounts = effects[np.arange(len(items))[:, None], best]
    rows, places = np.nonzero((amounts > 0) & (amounts >= MIN_REASON * amounts[:, :1]))
    cited = best[rows, places]
    is_alike = by_content[rows, cited] > CONTENT_LEAD * by_audience[rows, cited]
    sources, kinds = evidence.items[cited], evidence.kinds[cited]
    links = _name_links(catalogue, sources, items[rows], is_alike)
    columns = (rows, sources, amounts[rows, places], kinds, links)
    found: list[Contributions] = [[] for _ in items]
    for row, source, amount, kind, link in zip(*(c.tolist() for c in columns), strict=True):
        found[row].append(Contribution(source, amount, Kind(kind), link))
    return found


def find_companions(model: Model, profile: Profile, item: int) -> Contributions:
    """Return the items that this one is most often ordered with, among those that were named."""
    items = profile.evidence.items
    links = model.companions.look_up(items, np.array([item]))[:, 0]
    amounts = links / links.sum() * np.log1p(links.sum()) * profile.weights.same_order
    return [
        Contribution(int(items[n]), float(amounts[n]), Kind.PURCHASE, "order")
        for n in top_k(links, MAX_REASONS)
        if links[n] >= MIN_REASON * links.max()
    ]


def _name_links(catalogue: Catalogue, sources: Array, items: Array, is_alike: Array) -> Array:
    """Return one of LINKS for each source and the item in the same place."""
    links = np.where(is_alike, "subject", "audience")
    if catalogue.creators:
        links[catalogue.creators.overlap(sources, items)] = "creator"
    if len(catalogue.series.members):
        has_volume = catalogue.series.is_volume[sources] | catalogue.series.is_volume[items]
        links[has_volume & catalogue.groups.overlap(sources, items)] = "series"
    return links


def _share_out(terms: Array, rows: dict[str, int], profile: Profile, against: bool) -> Array:
    """Return (items, evidence): each observation's share of some features' terms in the blend.

    `terms` is (items, evidence): what evidence of 1 adds to the sum that those features compress.
    """
    rows, weights = {"dislikes": DISLIKE_ROW} if against else rows, vars(profile.weights)
    x = profile.evidence.weights[list(rows.values())]
    sums = terms @ x.T
    slopes = compress(sums.copy()) / np.maximum(sums, 1e-9)
    return terms * (slopes * np.array([weights[name] for name in rows], np.float32) @ x)


def _credit_content(
    model: Model, catalogue: Catalogue, profile: Profile, items: Array, against: bool
) -> Array:
    evidence, is_rare = profile.evidence, model.find_rare(len(catalogue))[items]
    links = model.similarity.look_up(evidence.items, items)
    effects = _share_out(links, CONTENT_ROWS, profile, against)
    rows_if_rare = {IF_RARE.get(name, name): row for name, row in CONTENT_ROWS.items()}
    effects[is_rare] = _share_out(links[is_rare], rows_if_rare, profile, against)
    if len(catalogue.series.members):
        places, sequels = catalogue.series.find_sequels(evidence.items)
        rows, pairs = np.nonzero(items[:, None] == sequels)
        opinions = np.abs(evidence.opinions[places[pairs]]).clip(max=1)
        effects[rows, places[pairs]] += profile.weights.sequel * opinions
        keen = np.flatnonzero(evidence.is_keen)
        places, prequels = catalogue.series.find_prequels(evidence.items[keen])
        rows, pairs = np.nonzero(items[:, None] == prequels)
        effects[rows, keen[places[pairs]]] += profile.weights.prequel
    return effects


def _credit_networks(
    model: Model, scorer: GaussianScorer, profile: Profile, items: Array, against: bool
) -> Array:
    is_known = profile.evidence.items < model.item_count
    sources, is_rare = profile.evidence.items[is_known], model.mapping.is_unplaced
    links, tastes, may_be_named = np.zeros((3, len(items), len(is_known)), np.float32)
    links[:, is_known] = known_links = scorer.look_up_links(sources, items)
    tastes[:, is_known], cosines = scorer.compare_tastes(sources, items)
    are_close = (cosines > MIN_LIKENESS) | _find_strong_links(scorer, sources, items, known_links)
    # A rare item's tastes are a guess from its content, and show no audience.
    may_be_named[:, is_known] = are_close & np.outer(~is_rare[items], ~is_rare[sources])
    effects = _share_out(links, NETWORK_ROWS, profile, against)
    if not against:
        effects += _share_out(tastes, TASTE_ROWS, profile, against)
    return effects * may_be_named


def _credit_posteriors(scorer: DiscreteScorer, profile: Profile, items: Array) -> Array:
    history, evidence = profile.history, profile.evidence
    rated = is_had(evidence.kinds) & (evidence.items < len(scorer.mapping.bits))
    changes = np.zeros((len(items), len(evidence.items)))
    known = history.select(_locate(evidence.items[rated], history.items))
    changes[:, rated] = scorer.explain(known, items)
    return changes


def _find_strong_links(scorer: GaussianScorer, sources: Array, items: Array, links: Array) -> Array:
    """Return (items, sources): whether each pair's link matters to both ends.

    One end is not enough, since an item that is all the rage has a link from nearly every other.
    """
    back = np.maximum(scorer.look_up_links(items, sources).T, 0)
    return links * back > MIN_LINK**2 * np.outer(*map(scorer.measure_strongest, (items, sources)))


def _locate(items: Array, among: Array) -> Array:
    order = np.argsort(among)
    return order[among[order].searchsorted(items)]
