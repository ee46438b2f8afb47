"""The weights by which features add up to an item's score.

The chance that an item is a person's next is taken to be proportional to exp(Σ weight · feature).
`ranking/features.py` computes the features, and `selection/blending.py` fits their weights.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace


@dataclass(frozen=True)
class Weights:
    """One for each feature. A fit is drawn towards the defaults."""

    # The networks' posteriors and the broad tastes, given recent evidence or all of it.
    networks_recent: float = 0.85
    networks_all: float = 0.9
    tastes_recent: float = 0.45
    tastes_all: float = 0.7
    # Likewise the links between items that are alike in title, creator and so on.
    content_recent: float = 0.3
    content_all: float = 0.7
    dislikes: float = 0.1  # less the networks and the content, given only the dislikes
    sequel: float = 0.5  # their opinion of the volume before it in its series
    prequel: float = 0.5  # 1 if they like a later volume
    same_order: float = 0  # how often it is ordered with their items; only `TOGETHER` has it
    categories: float = 0.5  # the cosine of the item's categories and the person's
    like_probability: float = 0.6  # its logarithm
    # The item.
    popularity: float = 0.12
    popularity_if_new: float = 0.3  # the same, over the root of how much evidence there is
    trend: float = 0.3
    youth: float = 0
    repeat_rate: float = 0  # how often its buyers buy it again
    creator_size: float = 0.1  # the logarithm of how many items its creator has
    in_series: float = 0.3
    side_story: float = -0.8
    lateness: float = -0.1  # the logarithm of its position in its series
    # Each of these is 0 unless too few have had the item for a network to hold it.
    rare: float = 0
    content_if_rare: float = 2  # in place of `content_all`
    tastes_if_rare: float = 0.5  # those that its content predicts, in place of the other two
    expected_popularity: float = 0.15  # likewise
    term_lift: float = 0.35  # how many have had rare items with its terms
    # The person's interest in this very item.
    viewed: float = 3
    saved: float = 4.5  # or put in a cart
    # Their purchases of it. Each of these is 0 unless they have bought it.
    bought: float = 3
    purchases: float = 0.3
    recent_purchases: float = 0.4
    days_since_purchase: float = -0.05
    orders: float = 0.3
    loyalty: float = 1.5
    variety: float = -0.7

    @classmethod
    def only(cls, **weights: float) -> Weights:
        """Return these weights, and 0 for every other feature."""
        return cls(**dict.fromkeys(FEATURES, 0.0) | weights)

    def for_newcomer(self) -> Weights:
        """For someone whose items have no links: habits, categories and the forecast."""
        return replace(
            self,
            purchases=1.5,
            categories=2,
            popularity=0.2,
            trend=0.2,
            like_probability=0,
            popularity_if_new=0,
            youth=0,
            repeat_rate=0,
        )

    def for_stranger(self) -> Weights:
        """For someone with no history: the forecast alone."""
        own = self.for_newcomer()
        return Weights.only(popularity=own.popularity, trend=own.trend)


FEATURES = [field.name for field in fields(Weights)]
NETWORK_FEATURES = FEATURES[:4]
CONTENT_FEATURES = ["content_recent", "content_all", "content_if_rare"]


@dataclass(frozen=True)
class Blend:
    new: Weights = Weights()  # for lists of items that are new to the person
    with_repeats: Weights = Weights()  # for a buyer's list that may hold what they have bought

    @classmethod
    def from_dict(cls, lists: Mapping[str, Mapping[str, float]]) -> Blend:
        """Undo `dataclasses.asdict`."""
        return cls(**{name: Weights(**weights) for name, weights in lists.items()})


def choose_small_site_weights(top_share: float) -> Weights:
    """For a site that has too few ratings to fit its own, but whose items can be compared.

    Three buyers may be chance, where nothing sells much. So rare items trail the others only as far
    as the most rated item's share of all ratings exceeds a hundredth.
    """
    return Weights(
        networks_recent=0.5,
        networks_all=0.5,
        tastes_all=2,
        content_recent=0.8,
        content_all=3.2,
        dislikes=0.5,
        sequel=0.2,
        prequel=1,
        categories=0.4,
        popularity=0.05,
        popularity_if_new=0.1,
        creator_size=0.25,
        side_story=-1.3,
        rare=-round(math.log(max(100 * top_share, 1)), 3),
        content_if_rare=3.2,
    )


# Items are alike whatever is in fashion, and whatever the site's people do next.
SIMILARITY = Blend(
    Weights(
        networks_all=1,
        tastes_all=0.3,
        content_all=1,
        categories=0.5,
        popularity=0.05,
        popularity_if_new=0,
        trend=0,
        creator_size=0,
        in_series=0,
        tastes_if_rare=0.3,
        expected_popularity=0,
        term_lift=0,
    )
)

# What is ordered with some items, and less so if it is a near copy. The networks and popularity
# fill the places that orders leave.
TOGETHER = Blend(Weights.only(same_order=1, networks_all=0.1, content_all=-0.3, popularity=0.01))
