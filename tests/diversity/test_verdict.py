from itertools import permutations

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import mediadiet as md
from mediadiet.diversity.change.slope import pair_weights, shuffled_variances

QUICK = {"samples": 1000, "dimensions": 4, "jobs": 1}  # The verdict has no use for the paper's vectors.


def by_genre(rows, **options):
    items = rows.select("item", pl.col("genre").cast(str)).unique()
    return md.measure_change(rows.drop("genre"), items=items, category="genre", **options)


def genre_breadth(selectivity, genres=8):
    return (1 - selectivity**2) * (1 - 1 / genres)


@pytest.mark.parametrize(
    ("world", "verdict", "status"),
    [
        ({"binge": 0.4}, "no evidence", "stable"),
        ({"people": 20}, "no evidence", "too little data"),
        ({"rho_end": 0.2}, "narrowing", "changed"),
        ({"rho_end": 0.2, "lifetime": 30}, "narrowing", "changed"),
        ({"rho": 0.2, "rho_end": 0.5}, "widening", "changed"),
        ({"push": 0.8}, "converging", "changed"),
        ({"push": 0.8, "lifetime": 30}, "no evidence", "confounded"),
    ],
)
def test_planted_worlds(world, verdict, status):
    log = md.simulate_history(**{"people": 300, "catalogue": 600, "genres": 8} | world).log
    change = md.measure_change(log, **QUICK)
    assert (change.verdict, change.summary["status"]) == (verdict, status)
    assert "no evidence" not in " ".join([*change.findings, *change.part.answer.lines]).lower()


@pytest.mark.parametrize(
    "world", [{"rho": 1, "lifetime": 20}, {"rho": 0.2, "lifetime": 8}, {"people": 300, "newcomers": 200}]
)
def test_a_moving_offer_gives_no_direction_and_an_interval_that_holds_zero(world):
    summary = md.measure_change(md.simulate_history(**{"people": 400} | world).log, **QUICK).summary
    assert summary["verdict"] == "no evidence"
    assert summary["breadth"]["own"]["low"] < 0 < summary["breadth"]["own"]["high"]


@pytest.mark.parametrize(
    "world", [{"sitting": (1.5, 5), "binge": 0.6}, {"move": (0.7, 0.7)}, {"move": (0, 1)}, {"event": 0.6}]
)
def test_longer_sittings_a_move_or_an_event_is_no_change(worlds, world):
    assert by_genre(worlds.audience(1, **world)).verdict == "no evidence"


def test_the_level_and_the_change_are_the_planted_ones(worlds):
    change = by_genre(worlds.audience(0, people=1000, late=0.7))
    figures, truth = change.summary["breadth"], genre_breadth(0.7) - genre_breadth(0.5)
    assert figures["change"]["estimate"] == pytest.approx(truth, abs=0.025)  # three standard errors
    assert figures["offer"]["estimate"] == pytest.approx(0, abs=0.01)
    assert figures["level"]["estimate"] == pytest.approx(genre_breadth(0.6), abs=0.015)
    assert figures["rank"]["high"] < 0.5
    assert change.breadth.verdict.allowance(-1) < 0.01


def test_reversing_time_reverses_the_change(worlds):
    rows = worlds.audience(0, late=0.6)
    forward, backward = (
        by_genre(each) for each in (rows, rows.with_columns(time=3_400_000_000 - pl.col("time")))
    )
    assert (forward.verdict, backward.verdict) == ("narrowing", "widening")
    changes = [each.summary["breadth"]["change"]["estimate"] for each in (forward, backward)]
    assert changes[1] == pytest.approx(-changes[0], rel=0.02)


def test_half_narrowing_and_half_widening_is_mixed(worlds):
    summary = by_genre(worlds.audience(0, late=np.tile([0.75, 0.15], 200))).summary
    assert (summary["verdict"], summary["status"]) == ("mixed", "changed")
    shares = [summary["breadth"][name] for name in ("narrowing_share", "widening_share")]
    assert shares == pytest.approx([0.5, 0.5], abs=0.15)


def test_the_users_who_narrow_rank_first_and_the_others_errors_are_true(worlds):
    narrows = np.arange(600) % 10 == 0
    table = by_genre(worlds.audience(0, people=600, late=np.where(narrows, 0.95, 0.5))).table
    table = table.with_columns(narrows=pl.col("user").cast(int) % 10 == 0).sort("shrunken_change")
    assert table["narrows"].head(60).mean() > 0.7
    others = table.filter(narrows=False)
    assert (others["change"] / others["error"]).std() == pytest.approx(1, abs=0.12)


def test_survey_weights_decide_whose_change_counts(worlds):
    narrows = np.arange(400) % 2
    rows, users = worlds.audience(0, late=0.5 + 0.3 * narrows), pl.DataFrame({"user": np.arange(400)})
    users = users.with_columns(stayers=1.7 * (1 - narrows), narrowers=1 + 9 * narrows)
    stayers, narrowers = (
        by_genre(rows, users=users, survey_weight=name) for name in ("stayers", "narrowers")
    )
    assert (stayers.verdict, stayers.summary["held_out_users"]) == ("no evidence", 200)
    truth = (genre_breadth(0.8) - genre_breadth(0.5)) * 10 / 11
    assert narrowers.summary["breadth"]["change"]["estimate"] == pytest.approx(truth, abs=0.04)


def test_using_up_the_famous_films_in_one_sitting_is_confounded(worlds):
    change = md.measure_change(worlds.ratings(0, taste=(9, 9), famous_first=False), **QUICK)
    assert (change.verdict, change.status, change.summary["cause"]) == (
        "no evidence",
        "confounded",
        "popularity",
    )
    assert "within a sitting" in change.part.answer.caveat


def test_histories_too_short_for_blocks_still_get_a_verdict(worlds):
    change = md.measure_change(
        worlds.audience(0, people=1500, views=(10, 14), items=80, late=0.9).drop("genre")
    )
    assert (change.verdict, change.summary["apd"]["p"], change.summary["users"]) == ("narrowing", None, 0)
    assert "cannot be given" in change.findings[-1]
    assert list(change.charts) == ["diets", "user-changes"]


@pytest.mark.parametrize("sample_rows", [4000, 10**6])
def test_shards_change_nothing(history, sample_rows):
    options = {"sample_rows": sample_rows, "questions": "diversity", "every": "month", "samples": 20_000}
    whole, split = (md.analyze(history.log, shards=shards, **options) for shards in (1, 3))
    assert split.summary == whole.summary
    assert whole.summary["diversity"]["held_out_users"] == 200
    for name, table in (whole.tables | whole.user_tables).items():
        assert_frame_equal((split.tables | split.user_tables)[name], table, check_exact=True)
    assert md.measure_ambiguity(split.change).summary == whole.summary["ambiguity"]


def test_the_variance_is_that_over_all_orders_for_a_user_without_a_trend():
    rng, weights = np.random.default_rng(0), pair_weights(6).change
    tables = rng.normal(size=(3000, 6, 6)) + rng.normal(size=(3000, 6, 1))
    tables += tables.swapaxes(1, 2)
    orders = np.array([weights[np.ix_(order, order)].ravel() for order in permutations(range(6))])
    exact = (tables.reshape(3000, -1) @ orders.T).var(axis=1)
    assert shuffled_variances(tables, weights)[0].mean() == pytest.approx(exact.mean(), rel=0.02)


def test_movielens_falls_by_the_papers_test_and_moves_to_rarer_films(real_data):
    change = md.measure_change(real_data / "movielens" / "ratings.csv")
    assert change.summary["apd"]["change_high"] < 0
    assert (change.status, change.summary["cause"]) == ("confounded", "popularity")
    assert md.measure_ambiguity(change).summary["centres_apart"]
    assert not md.measure_ambiguity(change, fuzziness=1.15).summary["centres_apart"]


@pytest.mark.parametrize("stretches", [6, 12, 24])
def test_the_weights_give_the_last_third_less_the_first_and_pass_over_a_move(stretches):
    weights, along = pair_weights(stretches).change, (np.arange(stretches) + 0.5) / stretches
    for course, truth in ((along, 2 / 3), (1.0 * (along > 0.5), 1), (np.ones(stretches), 0)):
        assert (weights * (course[:, None] + course) / 2).sum() == pytest.approx(truth, abs=1e-9)
    moved = along > 0.6
    assert (weights * (moved[:, None] == moved)).sum() == pytest.approx(0, abs=1.5 / stretches)
