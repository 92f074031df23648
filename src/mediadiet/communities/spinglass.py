"""Spinglass (Reichardt and Bornholdt 2006): annealing a Potts model whose energy is minus the modularity."""

import numpy as np
from numpy.random import Generator

from mediadiet.arrays import Floats, Ints
from mediadiet.communities.modularity import strengths
from mediadiet.execution import Advance, progress

SPINS = 25  # igraph's default, and so the most communities in one component.
# The spins order abruptly, and a run seldom mends its first choice: many short runs beat one long run.
STARTS = 20
SWEEPS = 150
# Temperatures are shares of the norms of the outlets' couplings, so the weights' unit does not matter.
HOT = 0.4  # of the largest norm: every spin is loose
COLD = 0.01  # of the median norm: most are frozen
FROZEN = 1e-7  # of the smallest norm: each outlet takes its best spin
QUENCH_SWEEPS = 20  # from cold to frozen
STEPS_A_CALL = 200_000_000  # Well under a second; between calls Ctrl-C gets through.


def spinglass(adjacency: Floats, component: Ints, rng: Generator) -> Ints:
    """The spin of each outlet. Each connected component has spins of its own.

    Unlike igraph's, it takes disconnected networks and counts loops in the strengths.
    """
    strength = strengths(adjacency)
    spin = np.zeros(len(adjacency), np.int64)
    numbers = np.flatnonzero(np.bincount(component) > 1)
    with progress("Annealing", len(numbers) * STARTS * (SWEEPS + QUENCH_SWEEPS)) as advance:
        for number in numbers:
            part = np.flatnonzero(component == number)
            expected = np.outer(strength[part], strength[part] / strength.sum())
            coupling = adjacency[np.ix_(part, part)] - expected
            np.fill_diagonal(coupling, 0)
            if coupling.any():
                temperatures = _temperatures(coupling)
                runs = [_anneal(coupling, temperatures, rng, advance) for _ in range(STARTS)]
                spin[part] = min(runs, key=lambda run: run[0])[1]
    return spin


def _temperatures(coupling: Floats) -> Floats:
    norms = np.linalg.norm(coupling, axis=1)
    norms = norms[norms > 0]
    hot, cold, frozen = HOT * norms.max(), COLD * np.median(norms), FROZEN * norms.min()
    return np.concatenate([np.geomspace(hot, cold, SWEEPS), np.geomspace(cold, frozen, QUENCH_SWEEPS)])


def _anneal(coupling: Floats, temperatures: Floats, rng: Generator, advance: Advance) -> tuple[float, Ints]:
    """The final energy and spins of one run."""
    from mediadiet.communities.spinglass_kernels import heat_bath

    outlets = len(coupling)
    spin = rng.integers(SPINS, size=outlets)
    field = np.array([coupling[spin == s].sum(axis=0) for s in range(SPINS)])
    step = max(1, STEPS_A_CALL // outlets**2)
    for first in range(0, len(temperatures), step):
        some = temperatures[first : first + step]
        heat_bath(coupling, field, spin, some, rng.random((len(some), outlets)))
        advance(len(some))
    return -field[spin, np.arange(outlets)].sum(), spin
