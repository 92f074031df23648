"""The nearest-neighbour chain, on short lists of candidates instead of a distance matrix.

A cluster lives in the row of one of its members. It has a centre (the mean of its unit vectors), a size
(0 once merged away), a few candidates, and a bound: no cluster without a candidate in it is nearer than that.
Both linkages are reducible, so merging two mutual neighbours keeps every bound true.
"""

import numpy as np

from mediadiet.arrays import Floats, Ints
from mediadiet.compiling import kernel, vector_kernel

ROUGH_ERROR = 2e-5  # Above the error of a float32 product of two vectors no longer than 1.
SLACK = 1e-13  # Distances this close are ties: it is all that float64 rounding can do to them.
SCAN = 64  # Columns that are first checked together, with vector instructions.


@vector_kernel
def _distance(centres: Floats, sizes: Floats, a: int, b: int, ward: bool) -> float:
    """Mean cosine distance between two clusters, or Ward's squared distance."""
    total = 0.0
    if ward:
        for k in range(centres.shape[1]):
            total += (centres[a, k] - centres[b, k]) ** 2
        return float(total * (2 * sizes[a] * sizes[b] / (sizes[a] + sizes[b])))
    for k in range(centres.shape[1]):
        total += centres[a, k] * centres[b, k]
    return 1 - total


@kernel
def _insert(candidates: Ints, distances: Floats, candidate: int, distance: float) -> None:
    """Put a candidate into a list sorted by distance, dropping the last."""
    place = len(distances) - 1
    while place > 0 and distances[place - 1] > distance:
        candidates[place], distances[place] = candidates[place - 1], distances[place - 1]
        place -= 1
    candidates[place], distances[place] = candidate, distance


@vector_kernel
def offer_candidates(
    products: Floats, rows: Ints, columns: Ints, squares: Floats,
    centres: Floats, sizes: Floats, ward: bool, candidates: Ints, distances: Floats,
) -> None:  # fmt: skip
    """Update the lists of `rows` with the clusters in `columns`, whose squared lengths are `squares`.

    `products` holds their rough dot products, which only decide whose exact distance is worth working out.
    """
    weights = np.empty(len(columns), np.float32)
    for j in range(len(columns)):
        weights[j] = sizes[columns[j]]
    for i, a in enumerate(rows):
        row, size, square = products[i], np.float32(sizes[a]), np.float32(0)
        for k in range(centres.shape[1]):
            square += np.float32(centres[a, k] ** 2)
        for j in range(len(columns)):  # From here on, `row` holds a lower bound on each distance.
            product = row[j] + np.float32(ROUGH_ERROR)
            apart = (
                (square + squares[j] - product - product) * (size + size) * weights[j] / (size + weights[j])
            )
            row[j] = apart if ward else np.float32(1) - product
        for start in range(0, len(columns), SCAN):
            if distances[i, -1] <= SLACK:
                break
            part, limit, near = row[start : start + SCAN], np.float32(distances[i, -1]), False
            for j in range(len(part)):
                near |= part[j] <= limit
            for j in range(len(part) if near else 0):
                b = columns[start + j]
                if part[j] <= distances[i, -1] and b != a and sizes[b] > 0:
                    distance = _distance(centres, sizes, a, b, ward)
                    if distance < distances[i, -1]:
                        _insert(candidates[i], distances[i], b, distance)


@kernel
def _home(homes: Ints, cluster: int) -> int:
    """The row of the cluster that this one has become part of."""
    while homes[cluster] != cluster:
        homes[cluster] = homes[homes[cluster]]
        cluster = homes[cluster]
    return cluster


@kernel
def _rank(
    a: int,
    offered: Ints,
    centres: Floats,
    sizes: Floats,
    ward: bool,
    homes: Ints,
    listed: Ints,
    distances: Floats,
) -> None:
    """Fill `listed` and `distances` with the clusters that now hold the `offered`, nearest first."""
    for k in range(len(listed)):
        listed[k], distances[k] = a, np.inf
    for candidate in offered:
        b = _home(homes, candidate)
        known = b == a
        for other in listed:
            known |= other == b
        if not known:
            _insert(listed, distances, b, _distance(centres, sizes, a, b, ward))


@kernel
def follow_chains(
    starts: Ints, centres: Floats, sizes: Floats, ward: bool, homes: Ints,
    candidates: Ints, bounds: Floats, merges: Floats, made: int, wanted: Ints,
) -> tuple[int, int]:  # fmt: skip
    """From each start, step to the nearest cluster until two are each other's nearest, and merge those.

    A chain stops at a cluster whose list cannot prove its nearest, and puts it into `wanted`. Merges are
    added to `merges` as (kept row, emptied row, distance, size). Return the numbers of merges and of wanted.
    """
    width, waiting = candidates.shape[1], 0
    chain, held = np.empty(len(sizes), np.int64), np.zeros(len(sizes), np.int64)  # by which chain, from 1
    offered, listed, distances = (
        np.empty(2 * width, np.int64),
        np.empty(2 * width, np.int64),
        np.empty(2 * width),
    )
    for number in range(1, len(starts) + 1):
        a, length = _home(homes, starts[number - 1]), 0
        while held[a] == 0 and made < len(merges):
            held[a] = number
            _rank(a, candidates[a], centres, sizes, ward, homes, listed, distances)
            b = chain[length - 1] if length else -1
            back = _distance(centres, sizes, a, b, ward) if length else np.inf
            if min(back, distances[0]) > bounds[a] + SLACK or min(back, distances[0]) == np.inf:
                wanted[waiting] = a
                waiting += 1
            elif distances[0] < back and held[listed[0]] != number:
                chain[length] = a
                a, length = listed[0], length + 1
            else:
                total = sizes[a] + sizes[b]
                merges[made, 0], merges[made, 1], merges[made, 2], merges[made, 3] = a, b, back, total
                for k in range(centres.shape[1]):
                    centres[a, k] += (centres[b, k] - centres[a, k]) * (sizes[b] / total)
                bound = (
                    min(bounds[a], bounds[b])
                    if ward
                    else (sizes[a] * bounds[a] + sizes[b] * bounds[b]) / total
                )
                sizes[a], sizes[b], homes[b], held[a] = total, 0, a, 0
                for k in range(width):
                    offered[k], offered[width + k] = candidates[a, k], candidates[b, k]
                _rank(a, offered, centres, sizes, ward, homes, listed, distances)
                for k in range(width):
                    candidates[a, k] = listed[k]
                bounds[a] = min(bound, distances[width])
                made, length = made + 1, length - 1
                if length:
                    a, length = chain[length - 1], length - 1
                    held[a] = 0
    return made, waiting
