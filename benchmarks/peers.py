"""What a user would assemble without mediadiet: pandas, SciPy, igraph, gensim and fastcluster."""

import os
import time

import numpy as np

LONGEST_DOCUMENT = 10_000  # gensim ignores the words past this.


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
