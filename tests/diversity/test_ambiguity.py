import numpy as np
import polars as pl
import pytest
import skfuzzy
from scipy import stats
from scipy.spatial.distance import pdist

import mediadiet as md
from mediadiet.diversity.ambiguity.aftermath import steps_after_items
from mediadiet.diversity.ambiguity.exposure import partial_slope
from mediadiet.diversity.ambiguity.fuzzy import FUZZINESSES, fit_fuzzy
from mediadiet.embedding.vectors import unit_rows


def blobs(noise, dimensions):
    labels = np.arange(300) % 4
    return unit_rows(
        np.eye(dimensions)[labels] + np.random.default_rng(0).normal(0, noise, (300, dimensions))
    ), labels


@pytest.mark.parametrize("fuzziness", [1.05, 1.15, 2])
def test_memberships_match_scikit_fuzzy(fuzziness):
    points, labels = blobs(0.4, 5)
    centres, memberships, *_ = skfuzzy.cmeans(points.T, 4, fuzziness, 1e-10, 1000, init=np.eye(4)[labels].T)
    fuzzy = fit_fuzzy(points, labels, fuzziness)
    assert fuzzy.centres == pytest.approx(centres, abs=1e-3)
    assert fuzzy.memberships(points) == pytest.approx(memberships.T, abs=5e-3)


def test_fuzziness_is_the_largest_that_keeps_the_centres_apart():
    assert fit_fuzzy(*blobs(0.2, 5)).fuzziness == 1.15
    points, labels = blobs(0.4, 100)
    fuzzy = fit_fuzzy(points, labels)
    assert fuzzy.fuzziness < 1.15
    assert pdist(fuzzy.centres).min() > 0.05
    assert not fit_fuzzy(points, labels, FUZZINESSES[FUZZINESSES.index(fuzzy.fuzziness) - 1]).apart


def test_an_item_on_a_centre_belongs_to_it_at_any_fuzziness():
    assert fit_fuzzy(np.eye(3), np.arange(3), 1.001).memberships(np.eye(3)) == pytest.approx(np.eye(3))


def test_the_slope_and_its_error_match_the_sandwich_formula():
    rng = np.random.default_rng(0)
    design = np.column_stack([rng.normal(size=(60, 3)), np.ones(60)])
    outcome = design @ [1, 2, 3, 4] + rng.normal(size=60) * design[:, 0]
    solver = np.linalg.pinv(design)
    errors = (outcome - design @ solver @ outcome) / (1 - np.diag(design @ solver))
    # A repeated adjuster does no harm.
    slope = partial_slope(outcome, design[:, 0], design[:, [1, 2, 2]], np.ones(60))[0]
    expected = (solver @ outcome)[0], (solver @ np.diag(errors**2) @ solver.T)[0, 0] ** 0.5, 56
    assert (slope.value, slope.error, slope.freedom) == pytest.approx(expected)


def test_the_papers_groups_by_hand(log_of):
    items = pl.DataFrame({"item": list("abxmn"), "genre": ["A", "A", "X", "A|X", "A|X|Y"]})
    log = log_of({"p": "abnax", "q": "abnab", "r": "abmab", "s": "abmab", "t": "axab", "u": "axan"})
    ambiguity = md.measure_ambiguity(md.measure_change(log, items=items, category="genre", block_size=2))
    assert ambiguity.table["ambiguity"].to_list() == pytest.approx(np.log([1, 1, 2, 3, 1]))
    assert ambiguity.per_user["ambiguity_group"].to_list() == ["high", "high", None, None, "low", "low"]
    high, low = [np.log(2), 0], [-np.log(2), stats.entropy([4, 1, 1]) - np.log(2)]
    expected = np.mean(high), np.mean(low), stats.ttest_ind(high, low, equal_var=False).pvalue
    assert [ambiguity.summary[key] for key in ("high_group", "low_group", "p")] == pytest.approx(expected)
    assert (ambiguity.verdict, ambiguity.summary["effect"]["estimate"]) == ("no evidence", None)
    assert ambiguity.tables["ambiguous_items"].is_empty()


def test_single_categories_leave_nothing_ambiguous(log_of):
    items = pl.DataFrame({"item": list("abx"), "genre": ["A", "A", "X"]})
    change = md.measure_change(
        log_of(dict.fromkeys("pqrs", "axab")), items=items, category="genre", block_size=2
    )
    with pytest.raises(md.TooLittleData, match="several categories"):
        md.measure_ambiguity(change)


def test_the_preset_carries_over_unless_overruled(history):
    change = md.measure_change(history.log, preset="abema", min_days=5, samples=300_000)
    ambiguity = md.measure_ambiguity(change)
    assert len(change.study.design.clusters.core) == change.summary["items"]
    assert (ambiguity.summary["fuzziness"], ambiguity.summary["group_size"]) == (1.15, len(change.table) // 2)
    assert any("groups of 300" in warning for warning in ambiguity.warnings)
    assert md.measure_ambiguity(change, group_size=20).summary["group_size"] == 20


@pytest.mark.parametrize(
    ("world", "verdict"), [({"cross_effect": 0.15}, "associated"), ({"drift": 0.25}, "no evidence")]
)
def test_planted_worlds(world, verdict):
    history = md.simulate_history(people=900, rho=0.3, cross_genre=6, **world)
    ambiguity = md.measure_ambiguity(md.measure_change(history.log, jobs=1))
    assert ambiguity.verdict == verdict
    assert ambiguity.tables["ambiguous_items"]["title"].str.starts_with("Special").sum() >= 3


def ambiguity_of(rows, **options):
    return md.measure_ambiguity(md.measure_change(rows, samples=200_000, dimensions=16, jobs=1, **options))


@pytest.mark.parametrize(("effect", "verdict"), [(0.3, "associated"), (0, "no evidence")])
def test_rare_crossover_items_are_found_from_their_audience(worlds, effect, verdict):
    ambiguity = ambiguity_of(worlds.crossovers(0, effect=effect))
    assert ambiguity.verdict == verdict
    assert (ambiguity.tables["ambiguous_items"]["item"].cast(int) >= 800).mean() > 0.8


def test_scores_that_do_not_replicate_are_untested():
    ambiguity = ambiguity_of(md.simulate_history(people=300, rho=1, binge=0).log)
    assert (ambiguity.verdict, ambiguity.part.answer.chart.name) == ("untested", "replication")


def test_the_items_that_widen_diets_lead_the_list(worlds):
    top = ambiguity_of(worlds.crossovers(0, rare=3, audience_each=120)).tables["widening_items"]
    assert set(top["item"].head(3)) == set(top.filter(pl.col("p") < 0.01)["item"]) == {"800", "801", "802"}


def test_items_that_merely_mark_broad_users_are_not_associated():
    rng, user = np.random.default_rng(0), np.repeat(np.arange(4000), 8)
    blind = rng.random(len(user)) < rng.choice([0.05, 0.9], 4000)[user]
    item = np.where(blind, rng.integers(5, size=len(user)), user % 4)  # Only blind picks reach item 4.
    rows = pl.DataFrame(
        {"user": user, "item": item, "time": 1_704_067_200 + np.arange(len(user)) % 8 * 86_400}
    )
    items = pl.DataFrame({"item": range(5), "genre": ["A", "B", "C", "D", "A|B|C|D"]})
    change = md.measure_change(rows, items=items, category="genre", block_size=2)
    assert md.measure_ambiguity(change).verdict == "no evidence"


def test_one_heavy_user_cannot_make_items_stand_out(change):
    views = change.breadth.histories(change.sample)
    survey = np.ones(len(views.users))
    plain = steps_after_items(views, survey)
    assert plain["users"].min() == 20
    assert steps_after_items(views, survey * 0.3)["item"].equals(plain["item"])
    survey[views.user[0]] = 1e4
    assert steps_after_items(views, survey).is_empty()


def test_a_handful_of_people_have_no_replication(history):
    rows = history.table.filter(pl.col("user").is_in(history.table["user"].unique().sort()[:9].implode()))
    log = md.read_log(rows.with_columns(pl.col("item").hash() % 40))
    ambiguity = md.measure_ambiguity(md.measure_change(log, samples=1000, min_items=2))
    assert (ambiguity.verdict, ambiguity.summary["replication"]["estimate"]) == ("untested", None)
    assert "too few" in ambiguity.findings[0]
