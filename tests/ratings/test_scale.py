import random

import pytest
from django.core.exceptions import ValidationError

from ratings.errors import InputError
from ratings.models import Scale


@pytest.mark.parametrize(
    ("scale", "choices"),
    [
        ("1:5", [1, 2, 3, 4, 5]),
        ("0:1", [0, 1]),
        ("0:0.4", [0, 0.4]),
        ("1:5:2", [1, 3, 5]),
        ("0.5:5:1", [0.5, 1, 2, 3, 4, 5]),
        ("0:0.3:0.1", [0, 0.1, 0.2, 0.3]),
        ("-10:10", list(range(-10, 11))),
        ("0:30", list(range(0, 31, 2))),
        ("1:100", [1, *range(5, 101, 5)]),
    ],
)
def test_the_control_offers_round_values(scale, choices):
    assert Scale.parse(scale).choices == choices


def test_any_scale_offers_whole_steps_from_end_to_end():
    rng = random.Random(0)
    for _ in range(1000):
        low, step = rng.randint(-100, 100) / 10, rng.choice([0.1, 0.25, 0.5, 1, 3, 10])
        high = round(low + rng.randint(1, 2000) / 10, 1)
        choices = Scale(minimum=low, maximum=high, step=step).choices
        assert (choices[0], choices[-1]) == (low, high) and len(choices) <= 21
        assert choices == sorted(set(choices))
        steps = [(high - choice) / step for choice in choices[1:]]
        assert steps == pytest.approx([round(count) for count in steps])


@pytest.mark.parametrize("step", [100, 1e-320, 0, -1])
def test_a_step_that_does_not_fit_is_refused(step):
    with pytest.raises(ValidationError, match="between"):
        Scale(step=step).clean()
    with pytest.raises(InputError, match="does not fit"):
        Scale.parse(f"1:5:{step}")


@pytest.mark.parametrize(("step", "count"), [(100, 2), (1e-320, 21)])
def test_such_a_step_from_an_earlier_version_still_gives_a_control(step, count):
    assert len(Scale.parse(Scale(step=step).notation).choices) == count
    assert len(Scale(step=step).choices) == count
