"""What a user would assemble without mediadiet: pandas, SciPy, igraph, gensim and fastcluster."""

import os
import sys
import time

import numpy as np

LONGEST_DOCUMENT = 10_000  # gensim ignores the words past this.
OUTLETS = 2000  # As many as mediadiet keeps.
TREE_ITEMS = 30_000  # fastcluster needs 7 GB for these.


def timed(function, *args, **options):
    """The seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = function(*args, **options)
    return time.perf_counter() - start, result


def gensim_trainer(visits):
    """Doc2Vec with items as documents and users as words has LINE's objective.

    Return a function that trains for some epochs, one sample an edge each, and gives the item vectors.
    """
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument

    names = np.arange(visits.shape[0]).astype(str).astype(object)
    by_item = visits.tocsc()
    documents = [
        TaggedDocument(list(names[users[start : start + LONGEST_DOCUMENT]]), [item])
        for item, users in enumerate(np.split(by_item.indices, by_item.indptr[1:-1]))
        for start in range(0, len(users), LONGEST_DOCUMENT)
    ]
    model = Doc2Vec(dm=0, negative=5, sample=0, min_count=1, vector_size=100, workers=os.cpu_count())
    model.build_vocab(documents)

    def train(epochs):
        model.train(documents, total_examples=len(documents), epochs=epochs)
        return model.dv.vectors

    return train


def stage(name):
    """Announce a stage as mediadiet's command line does, for the script that times this one."""
    print(f"{name}...", file=sys.stderr, flush=True)


def communities(user, item):
    """Multilevel on the overlap of the widest items."""
    import igraph
    from scipy import sparse

    stage("Projecting")
    seen = sparse.csr_array((np.ones(len(user), np.int32), (user, item)))
    seen.data[:] = 1
    widest = np.argsort(-seen.sum(axis=0))[:OUTLETS]
    kept = seen if len(widest) == seen.shape[1] else seen[:, widest]
    overlap = sparse.triu(kept.T @ kept, 1).tocoo()
    stage("Finding communities")
    graph = igraph.Graph(len(widest), np.column_stack([overlap.row, overlap.col]))
    return graph.community_multilevel(weights=overlap.data.tolist()).membership, seen


def diversity(views, seen, epochs):
    """The diversity paper's figures alone: APD, CDE and their paired tests."""
    import fastcluster
    from scipy import special, stats
    from scipy.cluster.hierarchy import fcluster

    stage("Listing documents for gensim")
    seen = seen[np.diff(seen.indptr) > 10]
    train, reach = gensim_trainer(seen), seen.sum(axis=0)
    stage("Learning item vectors")
    vectors = train(epochs)
    stage("Clustering items")
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    core = np.flatnonzero(reach >= 10)
    core = core[np.argsort(-reach[core])[:TREE_ITEMS]]
    labels = fcluster(fastcluster.linkage(units[core], "average", "cosine"), 20, "maxclust")
    centres = np.array([units[core[labels == label]].mean(axis=0) for label in np.unique(labels)])
    cluster = (units @ centres.T).argmax(axis=1)
    stage("Measuring diversity")
    views = views[reach[views["item"]] > 0].sort_values(["user", "time"])
    by_user = views[views.groupby("user")["item"].transform("size") >= 20].groupby("user")["item"]
    figures = []
    for block in (by_user.head(10), by_user.tail(10)):
        items = block.to_numpy().reshape(-1, 10)
        mean = sum(units[column] for column in items.T) / 10
        shares = sum(np.eye(len(centres))[cluster[column]] for column in items.T) / 10
        figures.append([10 / 9 * (1 - (mean**2).sum(axis=1)), special.entr(shares).sum(axis=1)])
    return stats.ttest_rel(*figures, axis=1).pvalue


def main(path, epochs, ids_alone):
    """A log of user, item and time columns; with 0 epochs, its communities alone."""
    import pandas as pd

    stage("Reading")
    columns = [0, 1] if ids_alone else None
    views = pd.read_parquet(path) if path.endswith(".parquet") else pd.read_csv(path, usecols=columns)
    views.columns = ["user", "item", "time"][: views.shape[1]]
    for name in ("user", "item"):
        views[name] = pd.factorize(views[name])[0].astype(np.int32)
    labels, seen = communities(views["user"].to_numpy(), views["item"].to_numpy())
    print(len(set(labels)), diversity(views, seen, epochs) if epochs else "")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), "ids" in sys.argv[3:])
