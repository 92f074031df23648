"""The plain methods: each turns a matrix of weights into communities."""

from mediadiet.arrays import Floats, Ints
from mediadiet.communities.graph import Graph, MethodFailed
from mediadiet.execution import child_seed


def partition(adjacency: Floats, method: str, seed: int, *, resolution: float = 1.0) -> Ints:
    """The community of each outlet, numbered by first appearance."""
    seed = child_seed(seed, method)
    if method in ("edge-betweenness", "spinglass"):
        raise MethodFailed(f"{method} is not available yet.")
    run = getattr(Graph(adjacency), method.replace("-", "_"))
    labels: Ints = run(seed, resolution) if method in ("leiden", "multilevel") else run(seed)
    return labels
