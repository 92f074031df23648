"""The gradient steps of LINE."""

import numpy as np

from mediadiet.arrays import Floats, Ints
from mediadiet.compiling import vector_kernel
from mediadiet.embedding.row_kernels import add_scaled, dot, load, prefetch, store

SHARED_BY = 16  # Edges that use the same negatives, which then stay in the fastest cache.
LOOK_AHEAD = 8  # Edges between asking for a row and needing it: about one trip to memory.
SIGMOID_BOUND, SIGMOID_STEPS = 8, 128  # Beyond the bound the curve is within 0.0004 of 0 or 1.
_SIGMOID = (1 / (1 + np.exp(-np.linspace(-SIGMOID_BOUND, SIGMOID_BOUND, 2 * SIGMOID_BOUND * SIGMOID_STEPS + 1)))).astype(np.float32)


@vector_kernel
def _sigmoid(x: np.float32) -> np.float32:
    place = x * np.float32(SIGMOID_STEPS) + np.float32(SIGMOID_BOUND * SIGMOID_STEPS + 0.5)
    place = place if place > np.float32(0) else np.float32(0)
    last = np.float32(2 * SIGMOID_BOUND * SIGMOID_STEPS)
    return np.float32(_SIGMOID[np.uint32(place if place < last else last)])


@vector_kernel
def train_edges(items: Floats, users: Floats, edges: Ints, negatives: Ints, rate: float, lines: tuple[int, ...]) -> None:
    """One step for each (item, user) row of `edges`, in order, changing `items` and `users` in place.

    Edge `e` pulls its item and user together, and pushes the item away from the users in
    `negatives[e // SHARED_BY]`.
    """
    step = np.float32(rate)
    last_edge, last_group = len(edges) - 1, len(negatives) - 1
    for edge in range(len(edges)):
        group, turn = divmod(edge, SHARED_BY)
        coming = min(edge + LOOK_AHEAD, last_edge)
        prefetch(items, edges[coming, 0], lines)
        prefetch(users, edges[coming, 1], lines)
        for k in range(turn, negatives.shape[1], SHARED_BY):
            prefetch(users, negatives[min(group + 1, last_group), k], lines)

        item = load(items, edges[edge, 0], lines)
        user = load(users, edges[edge, 1], lines)
        pull = step * (np.float32(1) - _sigmoid(dot(item, user)))
        moved = add_scaled(item, pull, user)
        store(users, edges[edge, 1], add_scaled(user, pull, item))
        for k in range(negatives.shape[1]):
            user = load(users, negatives[group, k], lines)
            push = -step * _sigmoid(dot(item, user))
            moved = add_scaled(moved, push, user)
            store(users, negatives[group, k], add_scaled(user, push, item))
        store(items, edges[edge, 0], moved)
