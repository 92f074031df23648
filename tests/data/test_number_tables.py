import numpy as np
import pandas as pd
import polars as pl
import pytest

import mediadiet as md
from mediadiet.data.vector_table import read_vector_table

OVERLAP = [[0, 30, 5.5], [30, 0, 0], [5.5, 0, 0]]
OUTLETS = pl.DataFrame({"outlet": ["C", "B", "A"], "reach": [10, 40, 90], "group": ["None", "x", "NA"]})
WITH_REACH = {
    "pairs with loops": "source,target,weight\nA,A,90\nB,B,40\nC,C,10\nA,B,30\nC,A,5.5\n",
    "matrix": ",A,B,C\nA,90,30,5.5\nB,30,40,0\nC,5.5,0,10\n",
    "matrix in other orders": "c,Outlet,B,A,Notes\n0,B,40,30,ok\n5.5,A,30,90,ok\n10,C,0,5.5,ok\n",
    "matrix with totals": "May\n;A;B;C;Sum\nA;90;30;5,5;1\nB;30;40;0;1\nC;5,5;0;10;1\nSum;1;1;1;1\n",
    "matrix without row names": "A,B,C\n90,30,5.5\n30,40,0\n5.5,0,10\n",
    "upper triangle": ",A,B,C\nA,90,30,5.5\nB,,40,0\nC,,,10\n",
    "triangle of zeros": "x,B,A,C\nB,40,0,0\nA,30,90,0\nC,0,5.5,10\n",
    "triangle of short rows": ",A,B,C\nA,90\nB,30,40\nC,5.5,0,10\n",
}
WITHOUT_REACH = {
    "pairs": "outlet_a,outlet_b,overlap\nA,B,30\nC,A,5.5\n",
    "pairs both ways": "shared,one,other,month\n30,A,B,1\n30,B,A,1\n5.5,C,A,1\n",
    "pairs without a header": "A,B,30\nC,A,5.5\n",
    "zero diagonal": ",A,B,C\nA,0,30,5.5\nB,30,0,0\nC,5.5,0,0\n",
    "triangle without its diagonal": ",A,B\nB,30,-\nC,5.5,0\n",
}


@pytest.mark.parametrize("form", WITH_REACH | WITHOUT_REACH)
def test_each_form_gives_the_same_network(write, form):
    network = md.read_overlap(
        write((WITH_REACH | WITHOUT_REACH)[form]), None if form in WITH_REACH else OUTLETS
    )
    assert network.outlets.to_list() == ["A", "B", "C"]
    assert (network.overlap.tolist(), network.reach.tolist()) == (OVERLAP, [90, 40, 10])


@pytest.mark.parametrize("names", [["A", "B", "C"], [1, 2, 3]])
def test_a_pandas_matrix(names):
    frame = pd.DataFrame(OVERLAP + np.diag([90, 40, 10]), index=names, columns=names)
    assert md.read_overlap(frame).overlap.tolist() == OVERLAP


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("A,B,45", {}, "'B' shares 45 people with 'A', more than its reach of 40"),
        ("A,B,30\nB,A,31", {}, "two values for 'A' and 'B': 30 and 31"),
        ("A,B,30\nA,B,31", {}, "two values for 'A' and 'B': 30 and 31"),
        ("A,B,-1", {}, "negative overlap"),
        ("A,B,30\nA,A,80", {}, "reach of 'A' is 90 in the items table but 80"),
        ("A,B,30", {"population": 50}, "'A', 90, is above the population of 50"),
        ("A,D,3", {}, "No reach is given for 1 outlet.*'D'"),
        ("A,B,30\nA,C,few", {}, "line 3 has 'few'"),
        ("A,B,30\nA,C,", {}, "line 3 has no overlap for 'A' and 'C'"),
        ("A,B,30\nA,C,1,2", {}, "line 3 cannot be read"),
    ],
)
def test_contradictions_are_named(write, text, options, message):
    with pytest.raises(md.InputError, match=message):
        md.read_overlap(write(f"outlet_a,outlet_b,overlap\n{text}\n"), OUTLETS, **options)


def test_faults_of_a_matrix_are_named(write):
    with pytest.raises(md.InputError, match="two values for 'A' and 'B'"):
        md.read_overlap(write(",A,B\nA,90,33\nB,75,40\n"))
    with pytest.raises(md.InputError, match="'D' has a row or a column but not both"):
        md.read_overlap(write(",A,B,C\nA,9,3,1\nB,3,4,1\nD,1,1,5\n"))


def test_rounding_passes_and_unpaired_outlets_are_reported(write):
    network = md.read_overlap(write("from,to,overlap\nA,B,40.1\n"), OUTLETS, population=100, panel_size=50)
    assert (network.overlap[0, 1], network.population, network.panel_size) == (40.1, 100, 50)
    assert network.warnings == ["Left out 1 outlet of the items table in no pair, such as 'C'."]


def test_too_many_outlets_are_refused():
    with pytest.raises(md.InputError, match="the limit is 10,000"):
        md.read_overlap(pl.DataFrame({"source": range(10_001), "target": 0, "overlap": 1}))


def test_india(real_data):
    network = md.read_overlap(real_data / "india/overlap.csv", real_data / "india/outlets.csv")
    groups = network.outlet_table.column("group", network.outlets)
    assert (len(network.outlets), network.summary["edges"], groups.null_count()) == (174, 14_932, 0)
    assert "None" in groups


@pytest.mark.parametrize(
    "text",
    [
        "item,d0,d1\n007,0.5,-1\n7,2,0.25\n",
        ",0,1\n007,0.5,-1\n7,2,0.25\n",
        "007\t0.5\t-1\n7\t2\t0.25\n",
        "x;y;id;title\n0,5;-1;007;Bond\n2;0,25;7;Seven\n",
        'item,embedding\n007,"[0.5, -1]"\n7,[2 2.5e-1]\n',
        '{"id": "007", "vector": [0.5, -1]}\n{"id": 7, "vector": [2, 0.25]}\n',
    ],
)
def test_vectors_in_text(write, text):
    ids, values, _ = read_vector_table(write(text))
    assert (ids.to_list(), values.tolist(), values.dtype) == (
        ["007", "7"],
        [[0.5, -1], [2, 0.25]],
        np.float32,
    )


@pytest.mark.parametrize("kind", [pl.Array(pl.Float32, 2), pl.List(pl.Float64)])
def test_vectors_in_parquet_keep_their_other_columns(tmp_path, kind):
    frame = pl.DataFrame({"item": ["a", "b"], "vector": [[0.1, 2], [3.0, 4]], "reach": [5, 6]}, strict=False)
    frame.cast({"vector": kind}).write_parquet(tmp_path / "v.parquet")
    _, values, others = read_vector_table(tmp_path / "v.parquet")
    np.testing.assert_equal(values, np.float32([[0.1, 2], [3, 4]]))
    assert others.to_dict(as_series=False) == {"reach": [5, 6]}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (
            {"item": list("abc"), "vector": [[1.0, 2.0], [1.0], [3.0, 4.0]]},
            "row 2 has no vector of 2 values for 'b'",
        ),
        ({"item": list("ab"), "x": [1.0, np.nan]}, "row 2 has a missing, NaN or infinite value for 'b'"),
        ({"item": list("ab"), "x": [1.0, 1e300]}, "infinite value for 'b'"),
        ({"item": list("aa"), "x": [1.0, 2.0]}, "row 2 repeats the id 'a'"),
        ({"item": list("ab"), "genre": list("xy")}, "holds no vectors"),
        ({"x": [0.5, 0.25], "y": [1.0, 2.0]}, "no column of ids"),
    ],
)
def test_faults_of_vectors_are_named(columns, message):
    with pytest.raises(md.InputError, match=message):
        read_vector_table(pl.DataFrame(columns))
