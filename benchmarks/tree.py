"""The item tree against fastcluster and SciPy, and its memory at 100,000 items."""

import resource

import fastcluster
import numpy as np
from peers import timed
from scipy.cluster import hierarchy

import mediadiet as md


def vectors(items, topics, rng):
    """Noise, or items scattered around some topics as learned vectors are."""
    noise = rng.standard_normal((items, 100), np.float32)
    return (
        noise + rng.standard_normal((topics, 100), np.float32)[rng.integers(topics, size=items)]
        if topics
        else noise
    )


def main():
    rng = np.random.default_rng(0)
    md.cluster_items(vectors(100, 0, rng))
    large = vectors(100_000, 200, rng)
    large[rng.choice(100_000, 20_000, replace=False)] = large[rng.integers(50, size=20_000)]
    seconds, _ = timed(md.cluster_items, large)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"100,000 items, a fifth of them duplicates: {seconds:.0f} s, peak {peak:.0f} MB")
    for topics in (0, 200):
        values = vectors(20_000, topics, rng)
        ours, tree = timed(md.cluster_items, values)
        theirs, _ = timed(fastcluster.linkage, values, "average", "cosine")
        gap = np.abs(tree.linkage[:, 2] - hierarchy.linkage(values, "average", "cosine")[:, 2]).max()
        print(
            f"20,000 items, {topics} topics: {ours:.2f} s, fastcluster {theirs:.1f} s ({theirs / ours:.1f} "
            f"times); heights within {gap:.0e} of SciPy's"
        )


if __name__ == "__main__":
    main()
