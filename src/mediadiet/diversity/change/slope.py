"""Each user's change in breadth over their whole history.

A history is cut into n stretches of whole sittings, and S_ab is the similarity between stretches a and b.
Breadth near a point of the history is 1 minus the S_ab of pairs around it, so its change is a weighted sum,

    change = -Σ w_ab S_ab,

over pairs that lie close together. The weights are those of generalized least squares: the least noisy that
give the last third of the history less the first exactly, both for a steady slope and for a step in the
middle. A move to another niche makes the pairs across it unlike without changing breadth. It counts as noise
too, so the pairs across any one point have weights that nearly cancel. The weights depend on n alone.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from mediadiet.arrays import Bools, Floats, Ints, opens
from mediadiet.diversity.offer import Offer
from mediadiet.diversity.views import Views, places

MAX_STRETCHES = 24  # More would add pairs, but hardly any precision.
LONGEST_LAG = 0.3  # of a history. Longer pairs add little, and tastes drift.
THIRDS_APART = 2 / 3
STRETCH_NOISE, MOVE_NOISE = 0.3, 15.0  # The variance of a stretch, and of a move, over that of a pair.
COLUMNS = (
    "stretches", "breadth", "early", "change", "bend",
    "taste", "own", "own_bend", "variance", "bend_variance",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Weights:
    """The n-by-n weights that turn similarities into each figure."""

    every: Floats  # the mean of all pairs
    early: Floats  # of the pairs in the first third
    near: Floats  # of the pairs that the change uses
    change: Floats
    bend: Floats  # The middle against both ends. Passing moods move it as much as they move the change.


def measure_slopes(views: Views, offer: Offer) -> pl.DataFrame:
    """A row with `user` and `COLUMNS` for each user, all of whom have four sittings or more.

    `change` and `bend` are of the breadth as it is, and `own` and `own_bend` of the part beyond the offer.
    `taste` is the similarity that the offer leaves unexplained. The variances are those that `own` and
    `own_bend` would have if the user's stretches came in random order.
    """
    figures = [_slopes(views.where(chunk), offer) for chunk in views.chunks()]
    table = pl.DataFrame(np.vstack([np.empty((0, len(COLUMNS))), *figures]), COLUMNS, orient="row")
    return table.insert_column(0, views.users.gather(views.user[opens(views.user)]).rename("user"))


@cache
def pair_weights(n: int) -> Weights:
    """The weights for a history of `n` stretches.

    >>> a, b = np.indices((12, 12))
    >>> round(float((pair_weights(12).change * (a + b) / 24).sum()), 3)  # Similarity rises from 0 to 1.
    0.667
    """
    a, b = np.triu_indices(n, 1)
    near, early = b - a <= max(round(LONGEST_LAG * n), 2), b < max(round(n / 3), 2)
    stretch, x = np.arange(n), (np.arange(n) + 0.5) / n - 0.5
    ends = ((a[near, None] == stretch) | (b[near, None] == stretch)).astype(float)
    across = ((a[near, None] < stretch) & (stretch <= b[near, None])).astype(float)
    noise = np.eye(len(ends)) + STRETCH_NOISE * ends @ ends.T + MOVE_NOISE / n * across @ across.T

    def table(pairs: Bools, weights: Floats) -> Floats:
        half = np.zeros((n, n))
        half[a[pairs], b[pairs]] = weights / 2
        return half + half.T

    def mean(pairs: Bools) -> Floats:
        return table(pairs, np.full(pairs.sum(), 1 / pairs.sum()))

    def fitted(*courses: tuple[Floats, float]) -> Floats:
        """The weights that turn each course of similarity along the history into the figure beside it."""
        terms = ends @ np.column_stack([course for course, _ in courses]) / 2
        whitened = np.linalg.solve(noise, terms)
        return table(near, whitened @ np.linalg.solve(terms.T @ whitened, [figure for _, figure in courses]))

    step = [(np.sign(x) / 2, 1.0)] if n > 5 else []  # Fewer stretches cannot tell a step from a slope.
    change, bend = fitted((x, THIRDS_APART), *step), fitted((x**2, 1.0), (np.ones(n), 0.0))
    return Weights(mean(b > a), mean(early), mean(near), change, bend)


def shuffled_variances(similarity: Floats, *weights: Floats) -> list[Floats]:
    """The variance of Σ w_ab S_ab over all orders of the stretches, for each of `weights` that add up to 0.

    Both tables split into a part for each stretch and a rest, and the variance into a term for each. The
    stretches' parts are taken about their straight line, so that a true change is not counted as noise.
    """
    n, (parts, rest) = similarity.shape[1], _split(similarity)
    line = np.arange(n) - (n - 1) / 2
    scatter = (parts**2).sum(axis=1) - (parts * line).sum(axis=1) ** 2 / (line @ line)
    return [
        4 * (n - 2) * (own**2).sum() * scatter + 2 * own_rest * rest / (n * (n - 3))
        for own, own_rest in zip(*_split(np.array(weights)), strict=True)
    ]


def _split(tables: Floats) -> tuple[Floats, Floats]:
    """The parts and Σ rest², where S_ab = mean + part_a + part_b + rest_ab off each table's diagonal."""
    n = tables.shape[1]
    off = 1 - np.eye(n)
    centred = tables - _total(tables, off / off.sum())[:, None, None]
    centred *= off
    parts = np.einsum("uab->ua", centred) / (n - 2)
    squares = np.einsum("uab,uab->u", centred, centred)
    return parts, (squares - 2 * (n - 2) * (parts**2).sum(axis=1)).clip(0)


def _slopes(views: Views, offer: Offer) -> Floats:
    stretch, weight = _stretches(views)
    means, (first, second) = views.means(stretch, weight), offer.estimates(views, stretch, weight)
    owner = views.user[opens(stretch)]
    length = places(owner)[1]
    lengths = length[opens(owner)]
    figures = np.empty((len(lengths), len(COLUMNS)))
    for n in np.unique(lengths).tolist():
        weights, rows = pair_weights(n), np.flatnonzero(length == n).reshape(-1, n)
        diets, first_gap, second_gap = (each.take(rows, axis=0) for each in (means, first, second))
        first_gap -= diets
        second_gap -= diets
        raw, own = diets @ diets.swapaxes(1, 2), first_gap @ second_gap.swapaxes(1, 2)
        own = (own + own.swapaxes(1, 2)) / 2
        columns = [
            np.full(len(rows), n),
            *(1 - _total(raw, each) for each in (weights.every, weights.early)),
            *(-_total(raw, each) for each in (weights.change, weights.bend)),
            _total(own, weights.near),
            *(-_total(own, each) for each in (weights.change, weights.bend)),
            *shuffled_variances(own, weights.change, weights.bend),
        ]
        figures[lengths == n] = np.column_stack(columns)
    return figures


def _total(similarity: Floats, weights: Floats) -> Floats:
    return np.asarray(np.einsum("uab,ab->u", similarity, weights))


def _stretches(views: Views) -> tuple[Ints, Floats]:
    """The stretch of each view, and its weight there: the sittings of a stretch count equally."""
    new_sitting = opens(views.sitting)
    sitting, owner = np.cumsum(new_sitting) - 1, views.user[new_sitting]
    position, sittings = places(owner)
    within = (2 * position + 1) * sittings.clip(max=MAX_STRETCHES) // (2 * sittings)
    stretch = np.cumsum(opens(owner) | opens(within)) - 1
    return stretch[sitting], views.shares(sitting) / np.bincount(stretch)[stretch[sitting]]
