from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """What a model is learned with. The defaults serve a site too small to tune on."""

    scale_steps: int = 5  # how many ratings the site's scale offers
    context: int = 1000  # the most outside items that a network may hold
    ridge: float = 50  # added to each node's sum of squares
    memory: float = 5  # how many newer ratings it takes for evidence to fade to 1/e
    drift: float = 0.5  # the weight of what tends to come next
    fame: float = -0.1  # an item's score is multiplied by its number of ratings to this power,
    liking: float = 0.3  # and by the probability of liking it to this power
    taste_rank: int = 16  # how many broad tastes smooth the networks' scores,
    taste_weight: float = 0.25  # and how much they count
