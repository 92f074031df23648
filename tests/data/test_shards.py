"""However a log is split, its shards hold each row once and each person in one."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mediadiet as md
from mediadiet import execution
from mediadiet.data import shards
from mediadiet.data.in_memory import InMemory
from mediadiet.data.shards import open_log
from mediadiet.settings.base import RunSettings

views = st.tuples(st.integers(0, 9), st.integers(0, 5), st.integers(1, 28), st.integers(0, 2))


@given(st.lists(views, max_size=40), st.integers(2, 12))
def test_shards_in_memory_hold_every_row_and_person_once(rows, count):
    frame = pl.DataFrame([(4, 0, 20, 1), *rows], ["user", "item", "day", "count"], orient="row")
    frame = frame.select("user", "item", "count", time=pl.date(2024, 2, "day"), site=pl.col("item") % 2)
    whole = md.read_log(frame, outlet="site", since="2024-02-10")
    parts = InMemory.split(*whole.taken_apart(), count, RunSettings()).logs
    assert len(parts) <= count
    assert Counter(row for part in parts for row in part.table.rows()) == Counter(whole.table.rows())
    for name in ("users", "nonusers", "arrivals"):
        assert pl.concat(getattr(part, name) for part in parts).equals(getattr(whole, name))
    for part in parts:
        assert part.items.to_list() == sorted(set(part.table["item"]))
        assert part.outlets.to_list() == sorted(set(part.table["outlet"]))


def test_a_selection_counts_each_person_once_in_any_number_of_shards():
    log = md.simulate_history(people=80, catalogue=120, genres=4).log
    options = {"since": "2025-02-01", "category": "genre", "drop_joining_day": True}
    whole, split = (md.measure_change(log, shards=count, **options) for count in (1, 4))
    assert split.tables["attrition"]["users"][0] == 80
    assert split.summary == whole.summary


def test_a_user_who_is_a_number_in_one_file_and_text_in_another_stays_in_one_shard(tmp_path):
    numbers = [*range(-5, 40), 2**40]
    pl.DataFrame({"user": numbers, "item": 1}).write_parquet(tmp_path / "a.parquet")
    spelled = [f" {number}" if number % 2 else f"{number}.0" for number in numbers]
    pl.DataFrame({"user": [*spelled, "007", "ann"], "item": "x"}).write_parquet(tmp_path / "b.parquet")
    with open_log(tmp_path, None, None, {"shards": 7}) as opened:
        assert len(opened.store.numbers) == 7
        assert opened.stats.users == len(numbers) + 2
        assert opened.reach.tolist() == [len(numbers), len(numbers) + 2]


@pytest.mark.parametrize(("held", "on_disk"), [(10**6, False), (5000, True)])
def test_a_log_beyond_its_sample_is_split_unasked(tmp_path, monkeypatch, held, on_disk):
    log = md.simulate_history(people=150, catalogue=120, genres=4).log
    log.table.write_parquet(tmp_path / "log.parquet")
    options = {"sample_rows": 6000, "samples": 20_000, "every": "month"}
    whole = md.analyze(tmp_path / "log.parquet", **options)
    monkeypatch.setattr(shards, "SHARD_ROWS", 2000)
    monkeypatch.setattr(shards, "IN_MEMORY_ROWS", held)
    with open_log(tmp_path / "log.parquet", None, None, options) as opened:
        assert len(opened.store.numbers) >= len(log) // 2000
        assert isinstance(opened.store, InMemory) != on_disk
    assert md.analyze(tmp_path / "log.parquet", **options).summary == whole.summary


@pytest.mark.parametrize(("sample_rows", "at_once"), [(1000, 1), (3000, 3), (10**6, 10)])
def test_no_more_rows_are_measured_at_once_than_the_sample_has(monkeypatch, sample_rows, at_once):
    asked, on_threads = [1], execution._on_threads
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(execution, "_on_threads", lambda *task: asked.append(task[-1]) or on_threads(*task))
    frame = pl.DataFrame({"user": np.arange(10_000) % 500, "item": np.arange(10_000) % 7})
    with open_log(frame, None, None, {"shards": 10, "sample_rows": sample_rows}) as opened:
        assert opened.map(len, label="Counting") == [1000] * 10
    assert max(asked) == at_once
