"""The weights by which features add up to an item's score.

The chance that an item is a person's next is taken to be proportional to exp(Σ weight · feature).
`ranking/features.py` computes the features, and `selection/blending.py` fits their weights.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace


@dataclass(frozen=True)
class Weights:
    """One for each feature. The defaults serve a small site, and a fit is drawn towards them."""

    # The networks' posteriors and the broad tastes, given recent evidence or all of it.
    networks_recent: float = 0.85
    networks_all: float = 0.9
    tastes_recent: float = 0.45
    tastes_all: float = 0.7
    dislikes: float = 0.1  # less the networks' posterior given only the dislikes
    categories: float = 0.5  # the cosine of the item's categories and the person's
    like_probability: float = 0.6  # its logarithm
    # The item.
    popularity: float = 0.12
    popularity_if_new: float = 0.3  # the same, over the root of how much evidence there is
    trend: float = 0.3
    youth: float = 0
    repeat_rate: float = 0  # how often its buyers buy it again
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

    def for_newcomer(self) -> "Weights":
        """For someone of whom the networks know nothing: habits, categories, and the forecast."""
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


FEATURES = [field.name for field in fields(Weights)]
NETWORK_FEATURES = FEATURES[:4]


@dataclass(frozen=True)
class Blend:
    new: Weights = Weights()  # for lists of items that are new to the person
    with_repeats: Weights = Weights()  # for a buyer's list that may hold what they have bought

    @classmethod
    def from_dict(cls, lists: Mapping[str, Mapping[str, float]]) -> "Blend":
        """Undo `dataclasses.asdict`."""
        return cls(**{name: Weights(**weights) for name, weights in lists.items()})


# Items are alike whatever is in fashion, and whatever the site's people do next.
SIMILARITY = Blend(
    Weights(
        networks_all=1,
        tastes_all=0.3,
        categories=0.5,
        popularity=0.05,
        popularity_if_new=0,
        trend=0,
    )
)
