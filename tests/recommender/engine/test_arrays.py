import numpy as np
import pytest

from recommender.engine.arrays import top_k


@pytest.mark.parametrize("seed", range(6))
def test_top_k_equals_a_stable_sort(seed):
    scores = np.random.default_rng(seed).integers(-1, 4**seed, 777).astype(float)
    expected = sorted(range(777), key=lambda position: -scores[position])
    for count in (0, 1, 10, 48, 49, 1000):
        assert top_k(scores, count).tolist() == expected[:count]
