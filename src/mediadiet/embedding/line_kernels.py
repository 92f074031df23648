"""The gradient steps of LINE."""

import numpy as np

from mediadiet.arrays import Floats, Ints
from mediadiet.compiling import vector_kernel
from mediadiet.row_kernels import add_scaled, dot, load, prefetch, store

SHARED_BY = 16  # Edges that use the same negatives, which then stay in the fastest cache.
BATCH = 4  # Independent sums keep the processor busy while each waits for its own previous step.
LOOK_AHEAD = 8  # Edges between asking for a row and needing it: about one trip to memory.
SIGMOID_BOUND, SIGMOID_STEPS = 8, 128  # Beyond the bound the curve is within 0.0004 of 0 or 1.
_SIGMOID = (
    1 / (1 + np.exp(-np.linspace(-SIGMOID_BOUND, SIGMOID_BOUND, 2 * SIGMOID_BOUND * SIGMOID_STEPS + 1)))
).astype(np.float32)


@vector_kernel
def _sigmoid(x: np.float32) -> np.float32:
    place = x * np.float32(SIGMOID_STEPS) + np.float32(SIGMOID_BOUND * SIGMOID_STEPS + 0.5)
    place = place if place > np.float32(0) else np.float32(0)
    last = np.float32(2 * SIGMOID_BOUND * SIGMOID_STEPS)
    return np.float32(_SIGMOID[np.uint32(place if place < last else last)])


@vector_kernel
def train_edges(
    items: Floats, users: Floats, edges: Ints, negatives: Ints, rate: float, lines: tuple[int, ...]
) -> None:
    """One step for each (item, user) row of `edges`, changing `items` and `users` in place.

    Edge `e` pulls its item and user together, and pushes the item away from the users in
    `negatives[e // SHARED_BY]`. The forces on a batch of edges are all worked out before any is applied.
    """
    count = negatives.shape[1]
    forces = np.empty(BATCH * (count + 1), np.float32)
    last_edge, last_group = len(edges) - 1, len(negatives) - 1
    for first in range(0, len(edges), BATCH):
        group, size = first // SHARED_BY, min(BATCH, len(edges) - first)
        for e in range(size):
            coming, turn = min(first + e + LOOK_AHEAD, last_edge), (first + e) % SHARED_BY
            prefetch(items, np.uint32(edges[coming, 0]), lines)
            prefetch(users, np.uint32(edges[coming, 1]), lines)
            if turn < count:
                prefetch(users, negatives[min(group + 1, last_group), turn], lines)
            item = load(items, edges[first + e, 0], lines)
            forces[e] = -dot(item, load(users, edges[first + e, 1], lines))
            for k in range(count):
                forces[np.uint32(size + e * count + k)] = dot(item, load(users, negatives[group, k], lines))
        for k in range(size * (count + 1)):
            forces[k] = np.float32(rate) * _sigmoid(forces[k])
        for e in range(size):
            item = load(items, edges[first + e, 0], lines)
            user = load(users, edges[first + e, 1], lines)
            moved = add_scaled(item, forces[e], user)
            store(users, edges[first + e, 1], add_scaled(user, forces[e], item))
            for k in range(count):
                user, push = load(users, negatives[group, k], lines), -forces[np.uint32(size + e * count + k)]
                moved = add_scaled(moved, push, user)
                store(users, negatives[group, k], add_scaled(user, push, item))
            store(items, edges[first + e, 0], moved)
