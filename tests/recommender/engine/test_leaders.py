import numpy as np
import pytest

from recommender.engine.leaders import best_first


@pytest.mark.parametrize("seed", range(6))
def test_best_first_equals_a_stable_sort(seed):
    scores = np.random.default_rng(seed).integers(-1, 4**seed, 777).astype(float)
    expected = sorted(range(777), key=lambda position: -scores[position])
    for count in (0, 1, 10, 48, 49, 1000):
        assert best_first(scores, count).tolist() == expected[:count]
