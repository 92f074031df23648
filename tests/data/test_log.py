import pickle
import weakref
from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mediadiet as md
from mediadiet.data.scratch import split_log
from mediadiet.data.selection import Selection, viewing_seconds
from mediadiet.data.vocabulary import Vocabulary
from mediadiet.settings.base import RunSettings
from mediadiet.settings.log import SelectionSettings
from mediadiet.settings.reading import ReadingSettings

# Times that are equal, a microsecond apart, and decades apart, so that the packed sort key loses bits.
moments = st.sampled_from([0, 1, 2, 10**6, 2**61, 2**61 + 1])
rows = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4), moments), min_size=1, max_size=30)


def log_of(rows):
    user, item, time = np.array(rows).T
    return md.Log.from_codes(user, item, pl.Series(list("abcd")), pl.Series(list("vwxyz")), time=time)


def rows_of(log):
    return list(zip(log.user.tolist(), log.item.tolist(), log.time.tolist(), strict=True))


@given(rows)
def test_the_order_is_by_user_and_time_whatever_the_files(rows):
    ordered = rows_of(log_of(rows).ordered(1))
    assert ordered == rows_of(log_of(rows[::-1]).ordered(1))
    assert ordered == sorted(ordered, key=lambda row: (row[0], row[2]))
    assert Counter(ordered) == Counter(rows_of(log_of(rows)))


def test_the_seed_breaks_ties():
    log = log_of([(0, item, 0) for item in range(5)])
    assert len({tuple(log.ordered(seed).item) for seed in range(10)}) > 5


@given(rows)
def test_visits_count_each_pair(rows):
    log = log_of(rows)
    expected = np.zeros((len(log.users), len(log.items)))
    np.add.at(expected, (log.user, log.item), 1)
    np.testing.assert_equal(log.visits.toarray(), expected)


def test_visits_where_a_pair_needs_more_than_32_bits():
    codes, ids = np.arange(70_000), pl.int_range(70_000, eager=True).cast(str).str.zfill(5)
    visits = md.Log.from_codes(codes, codes[::-1], ids, ids).visits
    assert (visits.indices == codes[::-1]).all() and (visits.data == 1).all()


@given(rows)
def test_a_gap_runs_to_the_users_next_later_visit(rows):
    later = [[t for u, _, t in rows if u == user and t > time] for user, _, time in rows]
    expected = [(min(ts) - row[2]) / 1e6 if ts else np.nan for ts, row in zip(later, rows, strict=True)]
    np.testing.assert_allclose(viewing_seconds(log_of(rows)), expected, rtol=1e-6)


def test_the_vocabulary_gives_each_id_one_code_as_it_grows():
    rng, vocabulary = np.random.default_rng(0), Vocabulary()
    batches = [pl.Series(rng.integers(0, 30_000, size)).cast(str) for size in (10, 0, 5000, 40_000, 40_000)]
    codes = np.concatenate([vocabulary.encode(batch) for batch in batches])
    assert vocabulary.ids.gather(codes).equals(pl.concat(batches))
    assert vocabulary.ids.is_unique().all()


@pytest.mark.parametrize("count", [3, 12])
def test_shards_hold_the_logs_rows_with_each_user_in_one(write, tmp_path, monkeypatch, count):
    monkeypatch.setattr("mediadiet.data.scratch.HELD_ROWS", 20)
    monkeypatch.setattr("mediadiet.data.read.formats.text.BLOCK_BYTES", 1024)
    for day in (1, 13):
        lines = [
            f"{' ' * (day > 1)}u{n % 11},https://s{n % 4}.com/{n},{day}/02/2020 10:{n:02}\n"
            for n in range(60)
        ]
        write("user,url,time\n" + "".join(lines) + "broken\n", f"log/{day}.csv")
    sites, settings = pl.DataFrame({"domain": ["s0.com", "s1.com"]}), ReadingSettings(only_listed=True)
    shards = split_log(
        tmp_path / "log",
        tmp_path,
        count,
        settings,
        Selection.of(SelectionSettings()),
        RunSettings(),
        items=sites,
    )
    parts = [pickle.loads(pickle.dumps(shards)).load(shard) for shard in shards.numbers]
    whole = md.read_log(tmp_path / "log", items=sites, only_listed=True)

    def rows(log):
        return log.table.with_columns(gap=pl.Series(viewing_seconds(log)).fill_nan(None)).rows()

    assert Counter(row for part in parts for row in rows(part)) == Counter(rows(whole))
    assert sum(len(part.users) for part in parts) == len(whole.users)
    assert sum((Counter(part.dropped) for part in parts), Counter(shards.dropped)) == whole.dropped


def test_a_log_remembers_only_its_latest_order_and_travels_without_it():
    log = md.simulate_history(people=20, catalogue=120, genres=4).log
    size, first = len(pickle.dumps(log)), weakref.ref(log.order(0))
    assert log.order(0) is first()
    assert len(pickle.dumps(log)) == size
    assert len(log.order(1)) == len(log)
    assert first() is None
