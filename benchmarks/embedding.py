"""LINE against gensim: samples a second, repeatability, the quality of neighbours, and the budget."""

import os
from pathlib import Path

import numpy as np
from peers import gensim_trainer, timed
from scipy.sparse import csr_array

import mediadiet as md
from mediadiet.embedding.line import train_vectors
from mediadiet.embedding.vectors import unit_rows
from mediadiet.settings.embedding import EmbeddingSettings

ITEMS, USERS, EDGES = 20_000, 200_000, 5_000_000
PAIRS, BUDGETS = 200_000, (20, 30, 50, 100)
REAL_LOGS = {
    "MovieLens": "movielens/ratings.csv",
    "Globo": "globo/clicks.parquet",
    "YouGov": "yougov/log.csv",
    "blogs": "blogs/log.csv",
    "Senate": "senate/log.csv",
}


def random_graph():
    rng = np.random.default_rng(0)
    popularity = np.arange(1, ITEMS + 1) ** -0.8
    drawn = int(1.1 * EDGES)
    pairs = rng.integers(USERS, size=drawn) * ITEMS + rng.choice(
        ITEMS, drawn, p=popularity / popularity.sum()
    )
    pairs = rng.permutation(np.unique(pairs))[:EDGES]
    return csr_array((np.ones(EDGES, np.int32), np.divmod(pairs, ITEMS)))


def neighbour_quality(folder, seed):
    """The mean Jaccard index of genres between films with 20 or more ratings and their 10 nearest."""
    log = md.read_log(folder / "ratings.csv", items=folder / "movies.csv")
    vectors = md.embed_items(log, seed=seed)
    known = np.flatnonzero(vectors.reach >= 20)
    genres = [set(text.split("|")) for text in log.item_table.column("genres", vectors.items.gather(known))]
    units = unit_rows(vectors.values[known])
    nearest = np.argsort(-units @ units.T)[:, 1:11]
    pairs = [(genres[a], genres[b]) for a, row in enumerate(nearest) for b in row]
    return np.mean([len(a & b) / len(a | b) for a, b in pairs])


def held_out_quality(visits, samples_an_edge):
    """How often two items of a person who had no part in training lie closer than items of two people."""
    rng = np.random.default_rng(0)
    held_out = rng.random(visits.shape[0]) < 0.2
    degree = np.diff(visits[~held_out].indptr)
    budget = samples_an_edge * int(degree[degree >= EmbeddingSettings().min_items].sum())
    values, reach = train_vectors(visits[~held_out], EmbeddingSettings(samples=budget))
    units, seen = unit_rows(values[reach > 0]), visits[held_out][:, reach > 0]
    people = rng.choice(np.flatnonzero(np.diff(seen.indptr) > 1), PAIRS)
    size = np.diff(seen.indptr)[people]
    first = rng.integers(size)
    places = first, (first + 1 + rng.integers(size - 1)) % size
    one, own = (seen.indices[seen.indptr[people] + place] for place in places)
    strange = rng.permutation(own)
    closer = np.einsum("ij,ij->i", units[one], units[own] - units[strange]) > 0
    return closer[one != strange].mean()


def budgets(data):
    logs = {name: md.read_log(data / path) for name, path in REAL_LOGS.items()}
    print("Held-out quality by samples an edge:", *BUDGETS)
    for name, log in (logs | {"simulated": md.simulate_history().log}).items():
        print(name, *(f"{held_out_quality(log.visits, budget):.3f}" for budget in BUDGETS))


def main():
    visits = random_graph()
    one, two = (train_vectors(visits, EmbeddingSettings(samples=EDGES, jobs=jobs))[0] for jobs in (1, 2))
    print(f"Identical vectors on one and two threads: {np.array_equal(one, two)}")
    ours = 20 * EDGES / timed(train_vectors, visits, EmbeddingSettings(samples=20 * EDGES, min_items=1))[0]
    theirs = 2 * EDGES / timed(gensim_trainer(visits), 2)[0]
    print(
        f"Million samples a second: ours {ours / 1e6:.1f}, gensim {theirs / 1e6:.2f} ({ours / theirs:.1f} "
        "times)"
    )
    if data := os.environ.get("MEDIADIET_DATA"):
        scores = [f"{neighbour_quality(Path(data, 'movielens'), seed):.3f}" for seed in range(3)]
        print("MovieLens neighbour quality, three seeds:", *scores)
        budgets(Path(data))


if __name__ == "__main__":
    main()
