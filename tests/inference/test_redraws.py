import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mediadiet.inference.redraws import PERIOD_USERS, Periods

DAY = 86_400_000_000


def by_user(user, time):
    order = np.lexsort((time, user))
    return np.asarray(user, np.int32)[order], np.asarray(time, np.int64)[order]


def slow_periods(user, time):
    enough = int(np.clip(len(set(user)) / 4, 2, PERIOD_USERS))
    period, current, present = {}, 0, set()
    for moment in sorted(set(time)):
        period[moment] = current
        present |= set(user[time == moment])
        if len(present) >= enough:
            current, present = current + 1, set()
    return [min(period[moment], max(current - 1, 0)) for moment in time]


@given(st.lists(st.tuples(st.integers(0, 15), st.integers(0, 25)), min_size=1, max_size=80))
def test_a_redraw_is_another_users_view_from_the_same_period(views):
    user, time = by_user(*zip(*views, strict=True))
    periods = Periods.of(user, time)
    expected = np.array(slow_periods(user, time))
    drawn = periods.redraw(np.random.default_rng(0))
    assert periods.period.tolist() == expected.tolist()
    assert (expected[drawn] == expected).all()
    assert (user[drawn] != user).all() or len(set(user)) == 1


def test_dates_alone_are_redrawn_within_the_day():
    rng = np.random.default_rng(0)
    user, time = by_user(rng.integers(500, size=5000), rng.integers(5, size=5000) * DAY)
    periods = Periods.of(user, time)
    assert (time[periods.redraw(rng)] == time).all()
    assert periods.span == 0


def test_a_burst_weighs_no_more_than_any_other_user():
    user, time = by_user([0] * 10_000 + list(range(1, 11)), np.zeros(10_010))
    drawn = Periods.of(user, time).redraw(np.random.default_rng(0), np.full(20_000, 10_009))
    assert np.bincount(user[drawn]) / 20_000 == pytest.approx([0.1] * 10, abs=0.01)


def test_the_window_widens_in_a_sparse_log():
    user, time = by_user(np.repeat(np.arange(300), 5), np.repeat(np.arange(300), 5) * DAY)
    assert Periods.of(user, time).span == (PERIOD_USERS - 1) * 86_400


def test_a_redraw_stays_within_its_stratum():
    rng = np.random.default_rng(0)
    user, time = by_user(rng.integers(200, size=5000), rng.integers(1000, size=5000))
    stratum = rng.choice([0, 3, 4], 5000)
    drawn = Periods.of(user, time, stratum).redraw(rng)
    assert (stratum[drawn] == stratum).all()
    assert (user[drawn] != user).all()
    assert np.abs(time[drawn] - time).max() < 60
