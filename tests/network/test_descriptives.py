import networkx as nx
import numpy as np
import pytest

from mediadiet.network.descriptives import centralization, density


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        (nx.star_graph(6), 1),
        (nx.cycle_graph(6), 0),
        (nx.path_graph(4), 1 / 3),
        (nx.path_graph(2), 0),
        (nx.empty_graph(4), 0),
        (nx.empty_graph(1), 0),
    ],
)
def test_weights_and_loops_change_neither_figure(graph, expected):
    adjacency = 7 * nx.to_numpy_array(graph) + np.diag(np.arange(len(graph)))
    assert centralization(adjacency) == pytest.approx(expected)
    assert density(adjacency) == pytest.approx(nx.density(graph))
