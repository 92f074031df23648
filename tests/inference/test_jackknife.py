import numpy as np
import pytest
from scipy import stats

from mediadiet.inference.jackknife import interval, leave_one_out, ratio


def test_the_interval_of_a_mean_is_students():
    values = np.random.default_rng(0).normal(size=12)
    found = interval(leave_one_out(values) / leave_one_out(np.ones(12)))
    assert found.estimate == pytest.approx(values.mean())
    assert (found.low, found.high) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))


def test_a_ratio_to_nothing_is_unknown():
    assert ratio(np.array([1.0, 1, 0]), np.array([2.0, 0, 0])) == pytest.approx(
        [0.5, np.nan, np.nan], nan_ok=True
    )
