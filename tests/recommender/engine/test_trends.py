import numpy as np
import pytest

from recommender.engine.data.log import EventLog
from recommender.engine.trends import learn_trends, measure_repeat_rates


def build(rows):
    """From purchases as (user, item, time)."""
    users, items, times = np.array(rows, float).T
    return EventLog.build(users, items.astype(int), times * np.nan, times, 22)


def steady(seed=0):
    """Twenty items that sell evenly until time 1, each purchase by another person."""
    rng = np.random.default_rng(seed)
    return list(zip(range(3000), rng.integers(20, size=3000), rng.random(3000), strict=True))


def test_an_item_whose_sales_are_all_recent_is_trending():
    trends = learn_trends(build(steady() + [(-n, 20, 1 - n / 3000) for n in range(1, 60)]))
    assert np.flatnonzero(trends.is_trending).tolist() == [20] == [trends.trend.argmax()]


def test_an_item_whose_sales_have_ended_falls():
    trends = learn_trends(build(steady() + [(-n, 20, n / 500) for n in range(1, 150)]))
    assert trends.trend[20] < min(trends.trend[:20].min(), -1)


def test_only_an_item_that_arrived_late_is_young():
    youth = learn_trends(build(steady() + [(-n, 20, 0.5 + n / 100) for n in range(1, 40)])).youth
    assert youth[20] == pytest.approx(np.log(2), abs=0.15) and youth[:20].max() < 0.1


def test_the_clock_is_the_sites_own():
    rows = steady()
    later = [(user, item, 1e9 + 5e6 * time**3) for user, item, time in rows]
    np.testing.assert_equal(vars(learn_trends(build(rows))), vars(learn_trends(build(later))))


@pytest.mark.parametrize("people", [1, 2])
def test_what_one_or_two_people_bought_lately_is_no_trend(people):
    """Items 20 and 21 have the same old buyers. Item 20 has just been bought, many times over."""
    old = [(-n, item, n / 100) for n in range(1, 9) for item in (20, 21)]
    new = [(-n, 20, 1 + again) for n in range(1, people + 1) for again in range(10)]
    trend = learn_trends(build(steady() + old + new)).trend
    assert trend[20] == pytest.approx(trend[21], abs=0.01)


def test_a_site_with_no_dates_has_no_trends():
    assert learn_trends(build([(user, item, np.nan) for user, item, _ in steady()])) is None


@pytest.mark.parametrize(("regulars", "stands_out"), [(2, False), (3, True)])
def test_a_repeat_rate_takes_three_people(regulars, stands_out):
    once = [(-n, item, 0) for n in range(1, 9) for item in (20, 21)]
    rates = measure_repeat_rates(
        build(steady() + once + [(-n - 1, 20, 1) for n in range(regulars)])
    )
    assert (rates[20] > rates[21]) == stands_out
