import json
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import mediadiet as md
from mediadiet.communities.scores import SCORES

pairs = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 6)), min_size=1, max_size=40)


def test_a_case_worked_by_hand():
    # The entropies are 1 and 1.5 bits, and the communities tell all of the groups: 1 bit is shared.
    scores = md.score_partition("aabb", [7, 7, 8, 9])
    expected = {"nmi": 2 / 3, "nmi_min": 1, "nmi_sqrt": 1.5**-0.5, "nmi_sum": 0.8, "nmi_joint": 2 / 3}
    expected |= {"snmi": 2 / 3 * math.exp(-1 / 2), "ami": 4 / 7, "groups": 2, "communities": 3}
    assert scores.summary == pytest.approx(expected)
    assert scores.table.row(0, named=True) == json.loads(json.dumps(scores.summary))


@given(pairs)
def test_scores_match_scikit_learn(rows):
    truth, labels = zip(*rows, strict=True)
    scores = md.score_partition(truth, labels)
    for name, mean in {
        "nmi": "max",
        "nmi_min": "min",
        "nmi_sqrt": "geometric",
        "nmi_sum": "arithmetic",
    }.items():
        expected = metrics.normalized_mutual_info_score(truth, labels, average_method=mean)
        assert getattr(scores, name) == pytest.approx(expected, abs=1e-9)
    assert scores.nmi_joint == pytest.approx(scores.nmi_sum / (2 - scores.nmi_sum))
    if scores.nmi < 1:
        assert scores.ami == pytest.approx(metrics.adjusted_mutual_info_score(truth, labels), abs=1e-9)


@pytest.mark.parametrize(("truth", "labels"), [("aab", [5, 5, 1]), ("aaa", [0, 0, 0]), ("abc", [2, 1, 0])])
def test_equal_partitions_score_one(truth, labels):
    assert {getattr(md.score_partition(truth, labels), name) for name in SCORES} == {1}


def test_one_community_scores_zero():
    assert {getattr(md.score_partition("aabb", [0] * 4), name) for name in SCORES} == {0}


def test_singletons_fool_nmi_alone():
    scores = md.score_partition(np.arange(100) % 5, range(100))
    assert (scores.nmi, scores.ami) == (pytest.approx(math.log(5) / math.log(100)), 0)
    assert scores.snmi < 1e-8


@pytest.mark.parametrize("kind", [list, iter, np.array, pl.Series, pd.Series, pd.Categorical])
def test_any_sequence_will_do(kind):
    assert md.score_partition(kind(["7", "007", "None", "7"]), kind([1, 2, 3, 1])).nmi == 1


@pytest.mark.parametrize(
    ("truth", "labels"),
    [
        ([1, 2], [1]),
        ([], []),
        (["a", None], [1, 2]),
        ([1, 2], np.array([1, np.nan])),
        (pd.array([1, None], "Int64"), [1, 2]),
        ({"a": 1, "b": 1}, {"a": 1, "b": 2}),
        (np.eye(2), [1, 2]),
    ],
)
def test_unusable_labels_are_refused(truth, labels):
    with pytest.raises(md.InputError):
        md.score_partition(truth, labels)
