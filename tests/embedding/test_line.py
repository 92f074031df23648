import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

import mediadiet as md
from mediadiet import execution
from mediadiet.embedding import line, line_kernels
from mediadiet.embedding.vectors import unit_rows
from mediadiet.settings.embedding import EmbeddingSettings


def genre_log(users=120, genres=4, per_genre=25, seed=0):
    rng = np.random.default_rng(seed)
    rows = [
        (f"u{user}", f"{user % genres}-{item}")
        for user in range(users)
        for item in rng.choice(per_genre, 14, replace=False)
    ]
    return pl.DataFrame(rows, ["user", "item"], orient="row")


def slow_steps(items, users, edges, negatives, rate):
    for first in range(0, len(edges), line_kernels.BATCH):
        batch = [
            (item, [user, *negatives[first // line_kernels.SHARED_BY]])
            for item, user in edges[first : first + line_kernels.BATCH]
        ]
        labels = np.arange(negatives.shape[1] + 1) == 0
        forces = [
            rate * (labels - 1 / (1 + np.exp(-users[targets] @ items[item]))) for item, targets in batch
        ]
        for (item, targets), force in zip(batch, forces, strict=True):
            before = items[item].copy()
            for target, size in zip(targets, force, strict=True):
                items[item] += size * users[target]
                users[target] += size * before


def test_kernel_takes_the_gradient_steps_of_the_objective():
    rng = np.random.default_rng(0)
    items, users = (rng.normal(0, 0.3, (rows, 112)).astype(np.float32) for rows in (9, 12))
    edges = np.column_stack([rng.integers(9, size=39), rng.integers(12, size=39)]).astype(np.int32)
    negatives = rng.integers(12, size=(3, 5)).astype(np.int32)
    expected, start = (items.astype(float), users.astype(float)), items.copy()
    slow_steps(*expected, edges, negatives, 0.025)
    line_kernels.train_edges(items, users, edges, negatives, 0.025, (0,) * 7)
    assert np.abs(items - start).max() > 0.03
    np.testing.assert_allclose(items, expected[0], atol=2e-4)
    np.testing.assert_allclose(users, expected[1], atol=2e-4)


def test_neighbours_share_the_planted_genre():
    vectors = md.embed_items(genre_log())
    assert vectors.values.shape == (100, 100)
    for item in vectors.items:
        assert {other[0] for other in vectors.similar(item)["item"]} == {item[0]}


def test_vectors_depend_on_the_seed_but_not_on_threads_or_row_order(monkeypatch):
    monkeypatch.setattr(line, "CELL_EDGES", 50)
    frame = genre_log()
    one = md.embed_items(frame, jobs=1)
    monkeypatch.setattr(execution, "core_count", lambda run: 5)
    assert np.array_equal(one.values, md.embed_items(frame.sample(fraction=1, shuffle=True, seed=1)).values)
    assert not np.array_equal(one.values, md.embed_items(frame, seed=1).values)


def test_repeat_views_are_one_edge():
    frame = genre_log()
    assert np.array_equal(
        md.embed_items(frame).values, md.embed_items(pl.concat([frame, frame[:500]])).values
    )


def test_only_users_with_more_than_ten_items_train():
    light = pl.DataFrame({"user": ["light"] * 10, "item": [f"rare-{k}" for k in range(10)]})
    assert len(md.embed_items(pl.concat([genre_log(), light])).items) == 100
    with pytest.raises(md.TooLittleData, match=r"11 distinct items.*--min-items"):
        md.embed_items(light)


@pytest.mark.parametrize("samples", [700, 33_333, None])
def test_the_budget_is_spent(monkeypatch, samples):
    sizes = []
    monkeypatch.setattr(
        line_kernels, "train_edges", lambda items, users, edges, *rest: sizes.append(len(edges))
    )
    md.embed_items(genre_log(), samples=samples)
    assert sum(sizes) == pytest.approx(samples or 50 * 120 * 14, abs=4)


def test_negatives_follow_degree_to_the_three_quarters():
    degree = np.tile([16, 81], 500)
    item = np.concatenate([np.arange(size) for size in degree])
    grid = line._Grid.deal(item, degree, np.bincount(item), np.random.default_rng(0))
    slots = np.bincount(np.concatenate(grid.noise))
    edges = np.bincount(np.concatenate(grid.cells)[:, 1])
    assert slots[edges == 81].mean() / slots[edges == 16].mean() == pytest.approx(27 / 8, rel=0.03)


def test_one_user_is_enough_to_finish():
    values, reach = line.train_vectors(csr_array(np.ones((1, 12), int)), EmbeddingSettings())
    assert np.isfinite(values).all()
    assert reach.tolist() == [1] * 12


def test_a_budget_past_ten_billion_is_refused():
    with pytest.raises(md.InputError, match="at most 10,000,000,000"):
        md.embed_items(genre_log(), samples=10**10 + 1)


def test_movielens_neighbours_share_genres(real_data):
    log = md.read_log(real_data / "movielens/ratings.csv", items=real_data / "movielens/movies.csv")
    vectors = md.embed_items(log)
    known = np.flatnonzero(vectors.reach >= 20)
    genres = [set(text.split("|")) for text in log.item_table.column("genres", vectors.items.gather(known))]
    units = unit_rows(vectors.values[known])
    nearest = np.argsort(-units @ units.T)[:, 1:11]
    overlaps = [
        len(genres[a] & genres[b]) / len(genres[a] | genres[b]) for a, row in enumerate(nearest) for b in row
    ]
    assert np.mean(overlaps) >= 0.34


def test_training_that_blows_up_is_refused_while_its_values_are_still_finite():
    log = md.simulate_history(people=100).log
    with pytest.raises(md.InputError, match="diverged"):
        md.embed_items(log, learning_rate=0.4)
