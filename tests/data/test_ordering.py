"""The quick ways to sort and number rows, against NumPy's."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mediadiet.arrays import bin_of
from mediadiet.data.ordering import distinct, distinct_pairs, stable_order

# Keys close enough to count, far enough apart to sort, and too large to pack with their row.
keys = st.sampled_from([3, 1000, 2**61]).flatmap(lambda most: st.lists(st.integers(-most, most), max_size=30))


@given(keys)
def test_distinct_keys_and_their_order(values):
    values = np.array(values, np.int64)
    for ours, theirs in zip(distinct(values), np.unique_inverse(values), strict=True):
        assert ours.tolist() == theirs.tolist()
    assert stable_order(abs(values)).tolist() == np.argsort(abs(values), kind="stable").tolist()


@given(st.lists(st.tuples(st.integers(0, 2**31 - 1), st.integers(-30_000, 30_000)), max_size=30))
def test_distinct_pairs(pairs):
    first, second, place = distinct_pairs(*np.array(pairs * 2, np.int32).reshape(-1, 2).T)
    found = list(zip(first.tolist(), second.tolist(), strict=True))
    assert found == sorted(set(pairs))
    assert [found[each] for each in place] == pairs * 2


@given(keys, keys)
def test_bins(values, edges):
    values, edges = np.array(values, np.int64), np.sort(np.array(edges, np.int64))
    assert bin_of(values, edges).tolist() == np.searchsorted(edges, values, "right").tolist()
