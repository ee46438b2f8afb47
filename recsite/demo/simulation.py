"""Simulated ratings of well-known films, so that the demo needs no download."""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FILMS: Path = Path(__file__).with_name("films.csv")

_START = 1_640_995_200  # 2022-01-01 UTC
_END = 1_735_689_600  # 2025-01-01 UTC
_DAY = 86_400
# Small but not zero: films seen for their fame alone supply most of the low ratings.
_CURIOSITY = 0.008


def simulate_ratings(raters: int = 1500, seed: int = 0) -> Iterator[tuple[str, str, float, float]]:
    """Yield (rater, item, whole stars from 1 to 5, Unix timestamp), oldest first per rater."""
    with FILMS.open(encoding="utf-8", newline="") as file:
        films = list(csv.DictReader(file))
    tags = [film["tastes"].split("|") for film in films]
    # Sorted because set order differs between processes, which would defeat the seed.
    tastes = sorted({tag for film_tags in tags for tag in film_tags})
    tagged = np.array([[taste in film_tags for film_tags in tags] for taste in tastes], dtype=float)
    fame = np.array([float(film["fame"]) for film in films])
    quality = np.array([float(film["quality"]) for film in films])
    overlap = tagged @ tagged.T
    np.fill_diagonal(overlap, 0)

    rng = np.random.default_rng(seed)
    for number in range(1, raters + 1):
        own = _pick_tastes(rng, overlap)
        appeal = tagged[own] * rng.uniform(0.6, 1.0, (len(own), 1))
        match = np.minimum(appeal.sum(axis=0), 1.0)

        count = int(np.clip(rng.lognormal(np.log(9 * len(own)), 0.45), 12, 80))
        seen = _draw(rng, match * fame + _CURIOSITY * fame**2, count)
        # Films of one taste get nearby keys, so they are watched in loose runs.
        run = np.where(match > 0, appeal.argmax(axis=0), rng.uniform(0, len(own), len(films)))
        seen = seen[np.argsort(run[seen] + rng.normal(0, 0.3, count))]

        score = 2.4 + 1.6 * match[seen] + 0.45 * (quality[seen] - 2)
        score += rng.normal(0, 0.35) + rng.normal(0, 0.65, count)
        stars = np.clip(np.rint(score), 1, 5)

        span = rng.uniform(60, 700) * _DAY
        times = np.floor(rng.uniform(_START, _END - span) + np.sort(rng.uniform(0, span, count)))
        rater = f"simulated-{number}"
        for film, value, time in zip(seen.tolist(), stars.tolist(), times.tolist(), strict=True):
            yield rater, films[film]["item"], value, time


def _pick_tastes(rng: np.random.Generator, overlap: NDArray[np.float64]) -> NDArray[np.intp]:
    """Pick two to four tastes, favouring those that share films with the first one drawn."""
    first = rng.integers(len(overlap))
    weights = overlap[first] + 0.4
    weights[first] = np.inf
    # Shuffled so that viewing order does not follow the order of the draw.
    return rng.permutation(_draw(rng, weights, int(rng.integers(2, 5))))


def _draw(rng: np.random.Generator, weights: NDArray[np.float64], count: int) -> NDArray[np.intp]:
    """Draw weighted indices without replacement, faster than `Generator.choice` does."""
    return np.argsort(rng.exponential(size=len(weights)) / weights)[:count]
