"""Fuzzy c-means (Bezdek), started from a hard clustering.

With fuzziness m, an item's memberships are proportional to its squared distances from the centres to the
power -1 / (m - 1), and a centre is the mean of the items, weighted by their memberships to the power m.
"""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial.distance import pdist

from mediadiet.arrays import Floats, Ints
from mediadiet.diversity.published.blocks import incidence
from mediadiet.settings.diversity import PAPER_FUZZINESS

FUZZINESSES = (PAPER_FUZZINESS, 1.13, 1.11, 1.09, 1.07, 1.06, 1.05, 1.04, 1.03, 1.02, 1.01, 1.005, 1.001)
TOLERANCE = 1e-4  # The centres of unit vectors have settled when none moves further than this in a step.
MAX_STEPS = 300
COLLAPSED = 0.2  # Two centres this close, as a share of their first distance, are on their way to one point.


@dataclass(frozen=True, eq=False)
class FuzzyClusters:
    """Centres, and whether every two of them stayed apart."""

    centres: Floats
    fuzziness: float
    apart: bool

    def memberships(self, points: Floats) -> Floats:
        """Points by centres; a row sums to 1."""
        odds = _odds(_distances(points, _squares(points), self.centres), self.fuzziness)
        return np.asarray((odds / odds.sum(axis=0)).T)


def fit_fuzzy(points: Floats, labels: Ints, fuzziness: float | None = None) -> FuzzyClusters:
    """Start from labels 0..k-1. Without `fuzziness`, search for the largest that keeps the centres apart."""
    if fuzziness is not None:
        return _settle(points, labels, fuzziness, give_up=False)
    fit = cache(lambda value: _settle(points, labels, value, give_up=value > FUZZINESSES[-1]))
    if fit(FUZZINESSES[0]).apart:
        return fit(FUZZINESSES[0])
    return fit(
        FUZZINESSES[bisect_left(FUZZINESSES, True, 1, len(FUZZINESSES) - 1, key=lambda m: fit(m).apart)]
    )


def _settle(points: Floats, labels: Ints, fuzziness: float, *, give_up: bool) -> FuzzyClusters:
    sizes = np.bincount(labels)
    centres = incidence(labels[:, None], len(sizes)).T @ points / sizes[:, None]
    nearest_allowed = COLLAPSED * pdist(centres)
    points, centres = points.astype(np.float32), centres.astype(np.float32)  # Ample for `TOLERANCE`.
    lengths = _squares(points)
    for _ in range(MAX_STEPS):
        distances = _distances(points, lengths, centres)
        odds = _odds(distances, fuzziness)
        # The odds to the power m are the odds over the distances, which spares a second power.
        weights = odds / distances / odds.sum(axis=0) ** fuzziness
        totals = weights.sum(axis=1)[:, None]
        previous, centres = (
            centres,
            np.divide(weights @ points, totals, out=centres.copy(), where=totals > 0),
        )
        apart = bool((pdist(centres) > nearest_allowed).all())
        if np.linalg.norm(centres - previous, axis=1).max() < TOLERANCE or (give_up and not apart):
            break
    return FuzzyClusters(centres.astype(float), fuzziness, apart)


def _squares(points: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", points, points))


def _distances(points: Floats, lengths: Floats, centres: Floats) -> Floats:
    """Centres by points: the squared distance, over that of the point's nearest centre.

    `lengths` are the points' `_squares`.
    """
    squares = -2 * centres @ points.T
    squares += lengths
    squares += _squares(centres)[:, None]
    squares.clip(np.finfo(squares.dtype).eps, out=squares)
    return np.asarray(squares / squares.min(axis=0))


def _odds(distances: Floats, fuzziness: float) -> Floats:
    """The power is -1,000 at the least fuzziness, and numbers near underflow are slow: hence the floor."""
    return np.asarray(np.exp((np.log(distances) / (1 - fuzziness)).clip(-50)))
