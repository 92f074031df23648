"""The sum over users of the pairs of outlets that each visited."""

import numpy as np

from mediadiet.arrays import Bools, Floats, Ints
from mediadiet.compiling import kernel


@kernel
def add_pairs(starts: Ints, outlets: Ints, visits: Ints, weight: Floats, mine: Bools, sums: Floats) -> None:
    """Add each user's pairs to the upper triangle of `sums`, and their visits to its diagonal.

    Only the rows marked `mine` change, so threads can share `sums` and each entry adds up in user order.
    Empty `visits` count every visited outlet once.
    """
    for user in range(len(starts) - 1):
        own = outlets[starts[user] : starts[user + 1]]
        for i in range(len(own)):
            if not mine[own[i]]:
                continue
            row, value = sums[own[i]], weight[user]
            if len(visits):
                value *= visits[starts[user] + i]
                for j in range(i + 1, len(own)):
                    row[own[j]] += value * visits[starts[user] + j]
            else:
                for j in range(np.uint64(i + 1), np.uint64(len(own))):
                    row[np.uint32(own[j])] += value
            row[own[i]] += value
