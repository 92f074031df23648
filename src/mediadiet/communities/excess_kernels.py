"""Sums over the pairs of each person's visits, in time that is linear in the visits.

A sum over pairs from different sittings is the sum over all of a person's pairs less each sitting's own.
"""

import numpy as np

from mediadiet.arrays import Floats, Ints
from mediadiet.compiling import vector_kernel
from mediadiet.row_kernels import LINE_FLOATS, add_scaled, load, store


@vector_kernel
def multiply(
    starts: Ints,
    sitting: Ints,
    outlet: Ints,
    stratum: Ints,
    value: Floats,
    unseen: Floats,
    weight: Floats,
    vectors: Floats,
    sums: Floats,
) -> None:
    """For each pair of rows a, b add weight * value_a * value_b * (vectors[outlet_b] - vectors[stratum_b]).

    `vectors` and `sums` are one cache line wide, with rows for outlets and then for strata, so `stratum`
    counts on from the last outlet. The term goes to the outlet of a and to its stratum. A row also makes a
    pair with itself, in which `unseen` stands for value_b.
    """
    line, one = (0,), np.float32(1)
    longest = np.diff(starts).max() if len(starts) > 1 else 0
    residuals, by_sitting = np.zeros((2, longest + 1, LINE_FLOATS), np.float32)
    zero = load(residuals, 0, line)
    for user in range(len(starts) - 1):
        # Unsigned positions spare a check for negative ones at each step.
        first, stop = np.uint64(starts[user]), np.uint64(starts[user + 1])
        # Sittings end at random, so their ends enter as numbers: a branch would be mispredicted.
        total, inside, place, last = zero, zero, 0, sitting[first]
        for b in range(first, stop):
            residual = add_scaled(load(vectors, outlet[b], line), -one, load(vectors, stratum[b], line))
            store(residuals, b - first, residual)
            term, same, last = add_scaled(zero, value[b], residual), sitting[b] == last, sitting[b]
            total, inside = add_scaled(total, one, term), add_scaled(term, np.float32(same), inside)
            place += not same
            store(by_sitting, place, inside)
        place, last = 0, sitting[first]
        for a in range(first, stop):
            place, last = place + (sitting[a] != last), sitting[a]
            others = add_scaled(total, -one, load(by_sitting, place, line))
            others = add_scaled(others, unseen[a], load(residuals, a - first, line))
            for row in (outlet[a], stratum[a]):
                store(sums, row, add_scaled(load(sums, row, line), weight[user] * value[a], others))
