"""Folds of people: fit on some, measure on the others."""

from mediadiet.arrays import Ints
from mediadiet.execution import stream


def assign_folds(users: int, folds: int, seed: int, purpose: str) -> Ints:
    """A fold from 0 to `folds - 1` for each user, at random, with sizes that differ by one at most."""
    return stream(seed, "folds", purpose).permutation(users) % folds
