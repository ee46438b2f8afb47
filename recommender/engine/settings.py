from dataclasses import dataclass

ENGINES = ("gaussian", "discrete")


@dataclass(frozen=True)
class Settings:
    """A model's hyperparameters. The defaults serve a site that is too small to tune on."""

    scale_steps: int = 5  # how many different ratings the site's scale offers
    context: int = 1000  # the most items from outside its group that a network may hold
    ridge: float = 50  # regularisation, added to each node's sum of squares
    recency_scale: float = 5  # how many newer ratings it takes for a rating to decay to 1/e
    drift: float = 0.5  # the weight of what people tend to rate next, rather than before
    popularity_exponent: float = -0.1  # scores are multiplied by (number of ratings) ** this
    like_exponent: float = 0.3  # and by (probability of liking) ** this
    taste_rank: int = 16  # the size of the item embeddings that smooth the networks' scores
    taste_weight: float = 0.25  # and their weight
