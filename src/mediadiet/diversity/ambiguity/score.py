"""Ambiguity: how much of an item's audience comes from a second taste, unlike that of its main audience.

Some users serve as reference tastes. With c_uk the cosine between user u's taste and reference k, or 0 if it
is negative, an item's audience holds a_k = Σ_u c_uk² users of taste k. Its main taste m has the most, and its
second audience is what that leaves unexplained of any other:

    s = max_k (a_k - c_mk² a_m),        ambiguity = max(s - √s, 0) / reach.

Taking off √s, the standard error of a count, shrinks rare items: one stray viewer makes nothing ambiguous.
Each user is scored by items' other viewers, so that their own later widening cannot raise what they met.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from mediadiet.arrays import Floats, Ints, positions
from mediadiet.data.log import Log
from mediadiet.embedding.svd import decompose
from mediadiet.embedding.vectors import unit_rows
from mediadiet.execution import stream
from mediadiet.inference.folds import fold_by_id
from mediadiet.inference.student import ROUNDING, UNKNOWN, Mean
from mediadiet.settings.diversity import VERDICT_USERS

REFERENCES = 128  # Enough that every common taste has one close by.
AXIS_ROWS = 750_000  # Evenly spaced users with about this many rows give the axes of taste.
FOLDS = 5  # A user's scores come from the other four fifths.
MIN_ITEMS = 5  # Fewer say too little of a user's taste, and an item with fewer users has no second audience.


@dataclass(frozen=True, eq=False)
class AmbiguityScores:
    """Each item's ambiguity among everyone, and for each fold of users among the others."""

    items: pl.Series
    ambiguity: Floats
    held_out: Floats  # folds by items
    seed: int
    replication: Mean | None = None  # how much of a score held-out users show; None if it is given
    favourites: Ints | None = None  # for each item, the items most typical of its main and second audience

    @classmethod
    def given(cls, items: pl.Series, ambiguity: Floats) -> Self:
        """Scores that owe nothing to the users, such as those from categories."""
        return cls(items, ambiguity, ambiguity[None], 0)

    @classmethod
    def of_audiences(cls, log: Log, seed: int) -> Self:
        """From who viewed each item. The seed deals the folds, and has no part in `ambiguity`."""
        visits = (log.visits > 0).astype(np.float32)
        users = np.flatnonzero(np.diff(visits.indptr) >= MIN_ITEMS)
        visits = visits[users]
        common = np.flatnonzero(visits.sum(axis=0) >= MIN_ITEMS)
        if not len(common):
            return cls(log.items[:0], np.empty(0), np.empty((1, 0)), seed, UNKNOWN)
        rows = np.flatnonzero(np.isin(log.user, users[:: len(log) // AXIS_ROWS + 1], kind="table"))
        time = None if log.time is None else log.time[rows]
        vectors = decompose(log.user[rows], log.item[rows], time, len(log.items), stream(0, "tastes"))
        tastes = unit_rows(visits @ vectors)
        references = tastes[np.unique(np.linspace(0, len(users) - 1, REFERENCES).astype(int))]
        overlap = _affinity(references, references)
        visits, fold = visits[:, common], fold_by_id(log.users.gather(users), FOLDS, seed, "ambiguity")
        members = [np.flatnonzero(fold == each) for each in range(FOLDS)]
        by_fold = [visits[own].T @ _affinity(tastes[own], references) for own in members]
        viewers = np.array([visits[own].sum(axis=0) for own in members], float)
        counts, reach = sum(by_fold[1:], by_fold[0]), viewers.sum(axis=0)
        usual = counts.sum(axis=0) / reach.sum()
        held_out, found = np.empty((2, FOLDS, len(common)))
        for each, own in enumerate(by_fold):
            pair = _main_tastes(others := counts - own, overlap)
            held_out[each] = second_audience(_excess(others, overlap, pair), reach - viewers[each])
            by_anyone = viewers[each] * _excess(np.broadcast_to(usual, own.shape), overlap, pair)
            found[each] = _excess(own, overlap, pair) - by_anyone
        pair = _main_tastes(counts, overlap)
        ambiguity = second_audience(_excess(counts, overlap, pair), reach)
        # An item is typical of a taste if many of that taste view it, and few others.
        typical = (counts * np.cbrt(reach**-2, dtype=np.float32)[:, None]).argmax(axis=0)
        replication = _replication(held_out, found, viewers) if len(users) >= VERDICT_USERS else UNKNOWN
        return cls(log.items.gather(common), ambiguity, held_out, seed, replication, typical[pair])

    def of_items(self, items: pl.Series) -> Floats:
        """The ambiguity of these items; 0 for one without a score."""
        return np.append(self.ambiguity, 0)[positions(items, self.items)]

    def of_views(self, log: Log) -> Floats:
        """For each row of a log, its item's ambiguity among the users of the other folds."""
        fold = fold_by_id(log.users, len(self.held_out), self.seed, "ambiguity")
        return np.pad(self.held_out, ((0, 0), (0, 1)))[
            fold[log.user], positions(log.items, self.items)[log.item]
        ]


def second_audience(users: Floats, reach: Floats) -> Floats:
    """Ambiguity, from the number of an item's users who have a second taste, and the number of all.

    >>> second_audience(np.array([1.0, 4.0, 100.0]), np.array([2.0, 8.0, 200.0])).tolist()
    [0.0, 0.25, 0.45]
    """
    return np.asarray((users - np.sqrt(users.clip(0))).clip(0) / reach.clip(1), np.float64)


def _affinity(tastes: Floats, references: Floats) -> Floats:
    cosines: Floats = tastes @ references.T
    return np.square(cosines.clip(0, out=cosines), out=cosines)


def _main_tastes(counts: Floats, overlap: Floats) -> Ints:
    """For each item, the reference tastes of its main and its second audience."""
    main = counts.argmax(axis=1)
    return np.column_stack([main, (counts - overlap[main] * counts.max(axis=1)[:, None]).argmax(axis=1)])


def _excess(counts: Floats, overlap: Floats, pair: Ints) -> Floats:
    main, second = np.take_along_axis(counts, pair, axis=1).T
    return np.asarray(second - overlap[pair[:, 0], pair[:, 1]] * main)


def _replication(score: Floats, found: Floats, viewers: Floats) -> Mean:
    """The slope on the score of held-out viewers' second taste, beyond anyone's, with errors by item."""
    deviation = score - np.average(score, weights=viewers)
    scatter, items = (viewers * deviation**2).sum(), score.shape[1]
    if scatter < ROUNDING or items < 3:
        return UNKNOWN
    slope = (deviation * found).sum() / scatter
    residual = found - viewers * (found.sum() / viewers.sum() + slope * deviation)
    return Mean(float(slope), float(np.linalg.norm((deviation * residual).sum(axis=0)) / scatter), items - 2)
