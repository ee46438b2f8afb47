from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """What a model is learned with."""

    scale_steps: int = 5  # how many ratings the site's scale offers
    ridge: float = 50.0  # added to each node's sum of squares
    memory: float = 4.0  # places back in a history at which evidence has faded to 1/e
