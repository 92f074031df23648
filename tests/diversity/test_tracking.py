from collections import defaultdict
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import mediadiet as md
from mediadiet.diversity.sameness import DailyViews, sameness_by
from mediadiet.inference.student import Mean

CATEGORIES = pl.DataFrame({"item": list("abx"), "genre": ["A", "A", "X"]})
EARLY = {"until": "2025-03-31"}


@pytest.fixture(scope="module")
def log():
    rows = md.simulate_history(people=200, catalogue=900, genres=5, lifetime=60).table
    return rows.drop("duration")


def test_breadth_and_sameness_by_hand(log_of):
    rows = log_of({"u": "abx" + "z" * 28 + "xx", "v": "axb" + "z" * 28 + "ax"})
    diets = md.measure_diets(rows, items=CATEGORIES, category="genre")
    january, february = date(2024, 1, 1), date(2024, 2, 1)
    assert diets.table.columns == ["user", "period", "breadth", "error"]
    assert diets.table.select("user", "period").rows() == [(u, p) for u in "uv" for p in (january, february)]
    assert diets.table["breadth"].to_list() == pytest.approx([2 / 3, 0, 2 / 3, 1])
    periods = diets.tables["diet_periods"]
    assert periods["sameness"].to_list() == pytest.approx([29 / 31, 1 / 2])
    assert periods["covered_share"].to_list() == pytest.approx([3 / 31, 1])
    assert diets.summary["trend"]["estimate"] == pytest.approx(-1 / 6)
    assert periods["change"].to_list() == [None, pytest.approx(-1 / 6)]


@pytest.mark.parametrize("seed", range(3))
def test_sameness_terms_are_sums_over_pairs_with_the_samples_views(seed):
    rng = np.random.default_rng(seed)
    columns = {"user": rng.integers(12, size=90), "item": rng.integers(9, size=90) ** 2 // 9}
    day = pl.Series(rng.integers(19_000, 19_006, 90)).cast(pl.Date)
    log = md.read_log(pl.DataFrame({**columns, "time": day, "count": rng.integers(1, 4, 90)}))
    label, weight = rng.integers(-1, 2, len(log)), rng.lognormal(size=len(log.users)) * (np.arange(12) > 0)
    chosen, day = log.user < 5, log.days(log.time)
    terms = sameness_by(DailyViews.of(log.select(chosen), label[chosen], weight[:5]), log, label, weight)
    expected = defaultdict(lambda: np.zeros(2))
    for row in np.flatnonzero((label >= 0) & (weight[log.user] > 0)):
        views = log.count * weight[log.user] * (chosen & (label == label[row]) & (day == day[row]))
        if (others := views * (log.user != log.user[row])).any():
            pairs = np.array([others[log.item == log.item[row]].sum(), others.sum()])
            expected[log.users[int(log.user[row])], label[row]] += log.count[row] * pairs / views.sum()
    assert terms["user", "label"].rows() == sorted(expected)
    assert terms["matches", "pairs"].to_numpy() == pytest.approx(
        np.array([expected[k] for k in sorted(expected)])
    )


def test_survey_weights_apply(log_of):
    users = pl.DataFrame({"user": ["u", "v"], "w": [1, 3]})
    options = {"items": CATEGORIES, "category": "genre", "users": users, "survey_weight": "w"}
    summary = md.measure_diets(log_of({"u": "ab", "v": "ax"}), every="week", **options).summary
    assert summary["periods"][0]["breadth"]["estimate"] == pytest.approx(3 / 4)


@pytest.mark.parametrize("source", ["result", "folder", "embed", "format 1"])
def test_months_keep_their_figures_when_later_rows_arrive(log, source, tmp_path):
    if source == "folder":
        analysis = md.analyze(log, questions="diversity", every="month", samples=200_000, seed=3, **EARLY)
        analysis.save(tmp_path / "early")
        early, vectors = analysis.diets, tmp_path / "early"
    else:
        given = md.embed_items(log, samples=200_000, **EARLY) if source != "result" else None
        given = replace(given, held_out=None) if source == "format 1" else given
        early = md.measure_diets(log, vectors=given, **EARLY)
        vectors = given or early.vectors
    later = md.measure_diets(log, vectors=vectors)
    assert_frame_equal(later.table.filter(pl.col("period") < date(2025, 4, 1)), early.table, abs_tol=1e-12)
    assert_frame_equal(later.periods.head(3), early.periods, abs_tol=1e-12)
    assert later.periods["placed_share"][-1] > 0.5
    assert later.periods["covered_share"].min() > 0.95


def test_placed_items_keep_the_level_of_a_stable_audience(log):
    periods = md.measure_diets(log, vectors=md.measure_diets(log, **EARLY).vectors).periods
    assert periods["breadth"][4] == pytest.approx(periods["breadth"][1], abs=0.06)


@pytest.mark.parametrize("folds", [True, False])
def test_the_months_that_the_vectors_saw_do_not_read_narrower(folds):
    log = md.simulate_history(people=300, catalogue=600, genres=5).log
    vectors = md.embed_items(log, **EARLY)
    trend = md.measure_diets(log, vectors=vectors if folds else replace(vectors, held_out=None)).summary[
        "trend"
    ]
    assert trend["low"] < 0 < trend["high"]


def test_a_frozen_run_keeps_the_clusters_and_the_blocks_of_unchanged_rows(log):
    early = md.measure_change(log, samples=500_000, **EARLY)
    later = md.measure_change(log, vectors=early.vectors)
    items = early.tables["items"].join(later.tables["items"], "item")
    assert items.n_unique(["cluster", "cluster_right"]) == items["cluster"].n_unique()
    users = early.table.join(later.table, "user").drop_nulls(["cde_start", "cde_start_right"])
    assert np.array_equal(users["cde_start"], users["cde_start_right"])
    assert (later.summary["covered_share"], later.verdict) == (1, "no evidence")


@pytest.mark.parametrize(
    ("alter", "options", "error", "message"),
    [
        (lambda rows: rows.drop("time"), {}, md.TooLittleData, "need times"),
        (lambda rows: rows.unique("user", keep="last"), {}, md.TooLittleData, "two sittings"),
        (lambda rows: rows, {"every": "day"}, md.InputError, "week, month, year"),
    ],
)
def test_refusals(log_of, alter, options, error, message):
    with pytest.raises(error, match=message):
        md.measure_diets(
            alter(log_of({"u": "abx", "v": "axb"})), items=CATEGORIES, category="genre", **options
        )


def test_a_handful_of_people_give_no_trend(log_of):
    rows = log_of({"u": "ab" * 7, "v": "ax" * 7, "w": "ab" * 4 + "ax" * 3})
    diets = md.measure_diets(rows, every="week", items=CATEGORIES, category="genre")
    assert len(diets.findings) == 1
    assert "Too few people" in diets.findings[0]


def test_a_trend_across_placed_items_is_not_called_sure(log):
    early = md.measure_diets(log, **EARLY)
    later, fall = md.measure_diets(log, vectors=early.vectors), Mean(-0.04, 0.01, 100)
    assert replace(early, trend=fall).part.answer.headline == "Diets have grown narrower"
    assert "cannot be told from" in replace(later, trend=fall).part.answer.headline
    assert replace(later, trend=Mean(-0.1, 0.01, 100)).part.answer.headline == "Diets have grown narrower"


@pytest.mark.parametrize("rho_end", [None, 0.35])
def test_frozen_vectors_give_the_trend_of_fresh_ones_when_the_catalogue_turns_over(rho_end):
    log = md.simulate_history(people=400, lifetime=60, rho_end=rho_end, seed=3).log
    frozen = md.measure_diets(log, vectors=md.measure_diets(log, until="2025-02-28").vectors)
    assert frozen.trend.value == pytest.approx(md.measure_diets(log).trend.value, abs=0.015)
    assert frozen.part.answer.headline == (
        "Diets have grown narrower" if rho_end else "Diets show no clear trend"
    )


def test_months_of_new_items_keep_their_figures_too(log):
    vectors = md.measure_diets(log, **EARLY).vectors
    april = md.measure_diets(log, vectors=vectors, until="2025-04-30")
    later = md.measure_diets(log, vectors=vectors, shards=3)
    assert april.periods["placed_share"][-1] > 0.2
    assert_frame_equal(later.periods.head(4), april.periods, abs_tol=1e-12)


@pytest.mark.parametrize(
    ("since", "until", "length"),
    [("2025-01-06", "2025-02-02", "4 weeks"), ("2025-01-12", "2025-01-31", "20 days")],
)
def test_partial_periods_are_not_counted_as_whole(log, since, until, length):
    diets = md.measure_diets(log, every="week", since=since, until=until)
    assert diets.part.answer.text.startswith(f"Over {length},")
    assert ("the log covers 5 days" in diets.findings[-1]) == (length == "20 days")


def test_one_category_for_every_item_is_refused(log_of):
    with pytest.raises(md.TooLittleData, match="same category"):
        md.measure_diets(log_of({"u": "abz", "v": "baz"}), items=CATEGORIES, category="genre")
