from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.sparse import csr_array

import mediadiet as md
from mediadiet.network import filters
from mediadiet.network.filters import Filters, discoveries, disparity_p, phi, phi_p, sdsm_p
from mediadiet.network.margins import fit_chances
from mediadiet.network.network import Network


def chances_of(visited):
    degree, people = visited.sum(axis=1).astype(float), np.ones(len(visited))
    return fit_chances(degree, people, visited.sum(axis=0).astype(float))


def test_phi_and_its_test_are_pearsons():
    visited = np.random.default_rng(0).random((60, 1)) + np.random.default_rng(1).random((60, 2)) > 1
    reach = visited.sum(axis=0).astype(float)
    correlation = phi(np.array([visited.all(axis=1).sum()], float), reach[:1], reach[1:], 60)
    reference = stats.pearsonr(*visited.T.astype(float), alternative="greater")
    assert correlation[0] == pytest.approx(reference.statistic)
    assert phi_p(correlation, 60)[0] == pytest.approx(reference.pvalue)


def test_phi_of_an_outlet_that_everyone_visits_and_of_twins():
    correlation = phi(np.array([4.0, 4]), np.array([10.0, 4]), np.array([4.0, 4]), 10)
    assert correlation.tolist() == [0, 1]
    assert phi_p(correlation, 10).tolist() == [1, 0]


def test_disparity_takes_the_end_where_an_edge_matters_more():
    edges = np.array([[0, 8, 1, 1], [8, 0, 2, 0], [1, 2, 0, 0], [1, 0, 0, 0]], float)
    p = disparity_p(edges, *np.nonzero(np.triu(edges)))
    assert p == pytest.approx([0.2**2, 2 / 3, 0.9**2, 1 / 3])


@given(st.lists(st.floats(0, 0.03), min_size=1, max_size=20), st.integers(0, 5))
def test_discoveries_are_benjamini_and_hochbergs(p, untested):
    adjusted = stats.false_discovery_control(p + [1.0] * untested)[: len(p)]
    clear = ~np.isclose(adjusted, 0.01)
    assert np.array_equal(discoveries(np.array(p), len(p) + untested)[clear], (adjusted < 0.01)[clear])


@given(st.integers(0, 1000))
def test_chances_fit_both_margins_even_for_full_and_empty_rows(seed):
    visited = np.random.default_rng(seed).random((12, 6)) < 0.4
    visited[0], visited[1] = True, False
    chance = chances_of(visited)
    assert chance.sum(axis=0) == pytest.approx(visited.sum(axis=0), abs=0.02)
    assert chance.sum(axis=1) == pytest.approx(visited.sum(axis=1), abs=0.02)


def test_sdsm_matches_the_sum_over_every_outcome():
    visited = np.array([[1, 1, 0, 0]] * 3 + [[0, 0, 1, 1]] * 2 + [[1, 1, 1, 0], [0, 1, 0, 0], [1, 0, 0, 1]])
    both = chances_of(visited)[:, :2].prod(axis=1)
    outcomes = np.array(list(product([0, 1], repeat=8)))
    expected = np.where(outcomes, both, 1 - both).prod(axis=1)[outcomes.sum(axis=1) >= 4].sum()
    assert sdsm_p(csr_array(visited), np.array([0]), np.array([1]))[0] == pytest.approx(expected)


def test_the_tail_for_large_panels_is_close_to_the_exact_one(monkeypatch):
    counts = md.simulate_audience(outlets=30, people=300, rho=0.6).log.visits
    pairs = np.triu_indices(counts.shape[1], 1)
    monkeypatch.setattr(filters, "EXACT_STEPS", np.inf)
    exact = sdsm_p(counts, *pairs)
    monkeypatch.setattr(filters, "EXACT_STEPS", 0)
    assert exact.min() < 0.001
    assert sdsm_p(counts, *pairs) == pytest.approx(exact, rel=0.15)


def test_only_sdsm_sees_through_unequal_activity():
    network = md.build_network(md.simulate_audience(rho=1, heavy_tailed=True).log)
    kept = {name: keep.mean() for name, keep in Filters.of(network).kept.items()}
    assert min(kept["above_chance"], kept["phi"]) > 0.9
    assert kept["sdsm"] < 0.001


def test_a_table_gets_the_filters_that_its_figures_allow():
    overlap = np.array([[0, 30, 10], [30, 0, 8], [10, 8, 0]], float)
    reach, outlets = np.array([50.0, 40, 20]), pl.Series("outlet", ["a", "b", "c"])
    found = Filters.of(Network(outlets, reach, overlap, "people", overlap, reach, population=100))
    assert found.kept["above_chance"].tolist() == [True, False, False]  # Chance gives 20, 10 and 8.
    rows = found.table.rows_by_key("filter", named=True, unique=True)
    assert (rows["above_chance"]["density"], rows["above_chance"]["centralization"]) == (1 / 3, 0.5)
    assert "--panel-size" in rows["phi"]["skipped"]
    assert rows["sdsm"]["edges"] is None
