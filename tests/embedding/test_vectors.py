import numpy as np
import polars as pl
import pytest

import mediadiet as md

TITLES = pl.DataFrame({"item": ["007", "7", "a", "b"], "title": ["Up (2009)", "Upside", "C++ (.*)", "Heat"]})


@pytest.fixture
def saved(tmp_path):
    values = np.array([[1, 0], [3, 4], [0, 2], [-1, 0]], np.float32)
    md.Vectors(TITLES["item"], values, np.array([4, 3, 2, 1])).save(tmp_path / "vectors.parquet")
    return tmp_path / "vectors.parquet"


def test_the_file_has_the_promised_columns_and_reads_back(saved):
    assert pl.read_parquet(saved).columns == ["item", "vector"]
    vectors = md.read_vectors(saved)
    assert vectors.items.to_list() == ["007", "7", "a", "b"]
    assert vectors.values.tolist() == [[1, 0], [3, 4], [0, 2], [-1, 0]]
    assert vectors.reach.tolist() == [4, 3, 2, 1]


def test_neighbours_come_by_cosine_without_the_item_itself(saved):
    nearest = md.read_vectors(saved).similar(7)
    assert nearest["item"].to_list() == ["a", "007", "b"]
    assert nearest["similarity"].to_list() == pytest.approx([0.8, 0.6, -0.6])


@pytest.mark.parametrize(
    ("wanted", "nearest"), [("up (2009)", "Upside"), ("(.*", "Upside"), ("HEA", "C++ (.*)")]
)
def test_a_title_is_searched_as_plain_text(saved, wanted, nearest):
    assert md.read_vectors(saved, items=TITLES).similar(wanted, top=1)["title"].to_list() == [nearest]


def test_an_unclear_or_unknown_item_is_named(saved):
    with pytest.raises(md.InputError, match=r"2 titles fit 'up'.*Upside \(id 7\)"):
        md.read_vectors(saved, items=TITLES).similar("up")
    with pytest.raises(md.InputError, match="--items"):
        md.read_vectors(saved).similar("Heat")
