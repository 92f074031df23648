import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy

import mediadiet as md
from mediadiet.embedding.vectors import unit_rows

rng = np.random.default_rng(0)
angles = np.cumsum(1.02 ** np.arange(300)) / 20_000
SHAPES = {
    "noise": rng.normal(size=(1500, 40)),
    "clumps": rng.normal(size=(8, 20))[rng.integers(8, size=900)] + rng.normal(0, 0.2, (900, 20)),
    "one hub": 1 + rng.normal(size=(600, 200)) * np.linspace(0.01, 1, 600)[:, None],
    "one long chain": np.column_stack([np.cos(angles), np.sin(angles)]),
    "closer than float32 can tell": 1 + rng.normal(0, 1e-4, (300, 10)),
    "duplicates": rng.normal(size=(40, 10))[rng.integers(40, size=1200)],
}


def reference(values, linkage):
    if linkage == "ward":
        return hierarchy.linkage(unit_rows(values), "ward")
    return hierarchy.linkage(values, "average", "cosine")


@pytest.mark.parametrize("linkage", ["average", "ward"])
@pytest.mark.parametrize("shape", SHAPES)
def test_heights_and_clusters_are_scipys(shape, linkage):
    tree, expected = md.cluster_items(SHAPES[shape], linkage=linkage), reference(SHAPES[shape], linkage)
    assert hierarchy.is_valid_linkage(tree.linkage)
    np.testing.assert_allclose(tree.linkage[:, 2], expected[:, 2], atol=1e-11)
    assert np.array_equal(tree.cut(20), hierarchy.cut_tree(expected, 20).ravel())


@given(st.integers(2, 60), st.integers(2, 6), st.integers(0, 999), st.sampled_from(["average", "ward"]))
def test_small_trees_are_scipys(items, dimensions, seed, linkage):
    values = np.random.default_rng(seed).normal(size=(items, dimensions))
    np.testing.assert_allclose(
        md.cluster_items(values, linkage=linkage).linkage, reference(values, linkage), atol=1e-11
    )


def test_items_all_equally_far_apart_or_all_alike():
    assert md.cluster_items(np.eye(70)).linkage[:, 2].tolist() == [1] * 69
    assert md.cluster_items(np.ones((5000, 3))).linkage[:, 2].max() < 1e-12


def test_threads_do_not_change_the_tree():
    one, two = (md.cluster_items(SHAPES["duplicates"], jobs=jobs).linkage for jobs in (1, 2))
    assert np.array_equal(one, two)


def test_a_single_item_is_one_cluster():
    assert md.cluster_items(np.ones((1, 3))).cut(1).tolist() == [0]


@pytest.mark.parametrize("bad", [0, np.nan])
def test_a_vector_without_direction_is_named(bad):
    with pytest.raises(md.InputError, match="row 1"):
        md.cluster_items(np.array([[1, 2], [bad, 0], [2, 1]]))


def test_more_clusters_than_items_is_refused():
    with pytest.raises(md.InputError, match="1 to 3 clusters"):
        md.cluster_items(np.eye(3)).cut(4)
