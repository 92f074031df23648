"""The fast sums over pairs, against their slow and obvious twins."""

from itertools import permutations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import mediadiet as md
from mediadiet.communities.evidence.people import _Likelihood
from mediadiet.communities.excess import ExcessOverlap
from mediadiet.communities.habit import Habit
from mediadiet.communities.visits import Visits
from mediadiet.network.axes import Axes


def random_log(seed, people=70, outlets=8):
    """Each person has a few sittings, a day apart."""
    rng = np.random.default_rng(seed)
    user = np.repeat(np.arange(people), rng.integers(4, 12, people))
    second = 1_700_000_000 + 86_400 * rng.integers(4, size=len(user)) + rng.integers(600, size=len(user))
    return pl.DataFrame({"user": user, "item": rng.integers(outlets, size=len(user)), "time": second})


@pytest.mark.parametrize("timed", [True, False])
def test_the_excess_overlap_is_the_sum_over_pairs_from_different_sittings(timed):
    log = random_log(0) if timed else random_log(0).drop("time")
    excess = ExcessOverlap.of(Visits.of(md.build_network(log).audience).distinct)
    visits, labels = excess.visits, np.arange(8) % 3
    residual, terms = np.eye(8)[visits.outlet] - excess.offer[excess.stratum], []
    for user in np.unique(visits.user):
        rows = np.flatnonzero(visits.user == user)
        pairs = [
            (a, b, excess.value[b])
            for a, b in permutations(rows, 2)
            if visits.sitting[a] != visits.sitting[b]
        ]
        pairs += [(a, a, excess.unseen[a]) for a in rows]
        terms.append(
            excess.weight[user]
            * sum(excess.value[a] * v * np.outer(residual[a], residual[b]) for a, b, v in pairs)
        )
    assert visits.by_sitting == timed
    assert excess @ np.eye(8) == pytest.approx(sum(terms), abs=1e-4)
    wide = np.random.default_rng(0).normal(size=(8, 37))  # More columns than the kernel takes at once.
    assert excess @ wide == pytest.approx(sum(terms) @ wide, abs=1e-4)
    inside = [term[labels[:, None] == labels].sum() for term in terms]
    assert excess.modularity_by_user(labels) == pytest.approx(inside, abs=1e-4)
    assert excess.modularity(labels) == pytest.approx(sum(inside), abs=1e-4)


@given(st.integers(0, 1000))
def test_distinct_visits_keep_the_count_the_first_time_and_one_real_visit(seed):
    network = md.build_network(log := random_log(seed))
    rows = network.audience.log.table.with_columns(pl.col("time").dt.epoch("us"))
    expected = rows.group_by("user", "item").agg(count=pl.len(), first=pl.col("time").min(), times="time")
    visits = Visits.of(network.audience).distinct
    ids = {
        "user": network.audience.log.users.gather(visits.user),
        "item": network.outlets.gather(visits.outlet),
    }
    both = pl.DataFrame({**ids, "n": visits.count, "earliest": visits.first, "time": visits.time}).join(
        expected, ["user", "item"]
    )
    assert (len(both), both["n"].sum()) == (len(expected), len(log))
    assert (
        both.select(
            (pl.col("n") == pl.col("count"))
            & (pl.col("earliest") == pl.col("first"))
            & pl.col("time").is_in("times")
        )
        .to_series()
        .all()
    )
    assert (np.diff(visits.sitting) >= 0).all()


def test_habit_cuts_returns_in_further_sittings_and_not_repeats_within_one():
    # Ten days of outlet 0, and ten views of outlet 1 in one sitting. Returns to either are nearly all habit.
    second = 1_700_000_000 + np.append(86_400 * np.arange(10), np.arange(10))
    log = md.read_log(pl.DataFrame({"user": 0, "item": np.repeat([0, 1], 10), "time": second}))
    visits = Visits.in_log(log, log.item, 2, np.ones(1), None)
    habit = Habit(np.full(2, 1e-9))
    assert np.bincount(visits.outlet, habit.limited(visits).count) == pytest.approx([3, 10])
    assert habit.limited(visits.without_sittings()).count == pytest.approx([3, 3])


def test_the_axes_are_the_leading_eigenvectors():
    overlap = md.build_network(md.simulate_audience(rho=0.6, types=4).log).overlap
    centring = np.eye(len(overlap)) - 1 / len(overlap)
    strength = overlap.sum(axis=1)
    matrix = centring @ (overlap / np.outer(strength, strength)) @ centring
    axes = Axes.of(matrix.__matmul__, strength, 8)
    values, vectors = np.linalg.eigh(matrix / np.outer(axes.scale, axes.scale))
    assert axes.values[:3] == pytest.approx(values[:-4:-1], rel=1e-4, abs=0)
    assert np.abs(axes.vectors[:, :3].T @ vectors[:, :-4:-1]) == pytest.approx(np.eye(3), abs=0.01)


def test_the_slopes_of_the_likelihood_are_its_gradient():
    rng = np.random.default_rng(0)
    model = _Likelihood(rng.poisson(3, (3, 20)).astype(float), np.ones(20))
    at = np.array([0.3, 0.4, 0.2, 0.5, 0.1, -0.2, -1.0])
    steps = [(model._slopes(at + step)[0] - model._slopes(at - step)[0]) / 2e-6 for step in 1e-6 * np.eye(7)]
    assert model._slopes(at)[1] == pytest.approx(np.array(steps), abs=1e-5)


def test_survey_weights_count_in_the_share_of_people_and_their_selectivity():
    audience = md.simulate_audience(rho=0.5, rho_spread=1, outlets=40, types=4)
    rows = audience.log.table.join(audience.table, left_on="item", right_on="outlet")
    users = rows.group_by("user").agg(w=1 + 2 * (pl.col("type").n_unique() == 1))
    found = md.find_communities(md.build_network(audience.log, users=users, survey_weight="w"), jobs=1)
    assert (found.in_camps.estimate, found.selectivity.estimate) == pytest.approx((0.75, 0.75), abs=0.05)


def test_shards_change_nothing():
    log = md.read_log(random_log(1, people=200))
    first, second = (md.find_communities(md.build_network(log, shards=n), jobs=1) for n in (1, 3))
    assert first.summary == second.summary
    assert_frame_equal(first.table, second.table, check_exact=True)
