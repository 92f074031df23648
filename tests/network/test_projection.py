import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import mediadiet as md
from mediadiet.network import projection
from mediadiet.settings.base import RunSettings

LOG = pl.DataFrame({"user": list("aaaabbbc"), "item": list("xxyzxyyz")})


def test_people_weights_by_hand():
    network = md.build_network(LOG)
    assert network.outlets.to_list() == ["x", "y", "z"]
    assert network.adjacency().tolist() == [[0, 2, 1], [2, 0, 1], [1, 1, 0]]
    assert network.adjacency(augmented=True).diagonal().tolist() == [2, 2, 2]
    assert network.table.rows() == [("x", "y", 2, 2), ("x", "z", 1, 1), ("y", "z", 1, 1)]


def test_visit_weights_by_hand_from_rows_or_counts():
    for log in (LOG, LOG.group_by("user", "item").len("count")):
        network = md.build_network(log, weights="visits")
        assert network.adjacency(augmented=True).tolist() == [[3, 4, 2], [4, 3, 1], [2, 1, 2]]
        assert network.overlap[0, 1] == 2


def test_survey_weights_by_hand():
    users = pl.DataFrame({"user": list("abc"), "w": [0.5, 2, 10]})
    network = md.build_network(LOG, users=users, survey_weight="w")
    assert network.reach.tolist() == [2.5, 2.5, 10.5]
    assert network.overlap[0].tolist() == [0, 2.5, 0.5]
    assert (network.population, network.panel_size) == (12.5, 3)
    with pytest.raises(md.InputError, match=r"1 user of the log, such as 'c'"):
        md.build_network(LOG, users=users[:2], survey_weight="w")


@given(st.integers(0, 999), st.booleans())
def test_kernel_is_the_matrix_product(seed, visits):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(0.6, (rng.integers(1, 40), rng.integers(1, 12)))
    weight = rng.random(len(counts))
    values = counts if visits else counts > 0
    expected = values.T @ (values * weight[:, None])
    np.fill_diagonal(expected, 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(projection, "USERS_A_CALL", 7)
        edges, loops = projection.project(csr_array(counts), weight, visits=visits, run=RunSettings())
    np.testing.assert_allclose(edges, expected)
    np.testing.assert_allclose(loops, weight @ values)


def test_the_widest_outlets_are_kept_and_their_share_is_reported():
    rows = [(str(user), f"outlet {k}") for k in range(1, 9) for user in range(k**3)]
    log = md.read_log(pl.DataFrame(rows, ["user", "item"], orient="row"))
    assert md.build_network(log).summary["outlets"] == 7  # The first has one user of 512.
    network = md.build_network(log, max_outlets=2)
    assert network.outlets.to_list() == ["outlet 7", "outlet 8"]
    assert network.coverage == pytest.approx((343 + 512) / 1296)


def test_a_sample_of_users_leaves_the_overlap_whole():
    log = md.simulate_audience(rho=0.5).log
    whole, sampled = md.build_network(log), md.build_network(log, sample_rows=len(log) // 5)
    assert np.array_equal(whole.overlap, sampled.overlap)
    assert 150 < sampled.audience.counts.shape[0] < 250
    assert "random sample" in sampled.warnings[0]


def test_one_outlet_is_no_network():
    with pytest.raises(md.TooLittleData, match="two outlets"):
        md.build_network(LOG.filter(item="x"))
