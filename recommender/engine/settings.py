from dataclasses import dataclass

ENGINES = ("gaussian", "discrete")


@dataclass(frozen=True)
class Settings:
    """How networks are learned. The defaults serve a site that is too small to tune on."""

    scale_steps: int = 5  # how many different ratings the site's scale offers
    ridge: float = 50  # regularisation, added to each node's sum of squares
    fading: float = 0  # the share of their weight that old rows lose, as newer ones arrive
