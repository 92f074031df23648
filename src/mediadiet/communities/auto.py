"""The `auto` detector."""

import numpy as np

from mediadiet.arrays import Ints
from mediadiet.communities.graph import Graph
from mediadiet.execution import child_seed
from mediadiet.network.network import Network


def detect(network: Network, seed: int) -> Ints:
    """The community of each outlet, numbered by first appearance."""
    strength = network.edges.sum(axis=1)
    expected = np.outer(strength, strength) / max(strength.sum(), 1e-300) + 1e-300
    weights = np.maximum(network.edges - expected, 0) / np.sqrt(expected)
    graph = Graph(weights)
    return max((graph.leiden(child_seed(seed, "auto", run)) for run in range(3)), key=graph.modularity)
