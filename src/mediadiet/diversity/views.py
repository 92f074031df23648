"""A log as breadth needs it: the views that can be measured, in order, each with its vector and sitting."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from mediadiet.arrays import Bools, Floats, Ints, Sparse, opens
from mediadiet.data.log import Log
from mediadiet.diversity.space import ItemSpace
from mediadiet.inference.sittings import count_sittings, number_sittings

MIN_SITTINGS = 4  # Two early and two late ones are the least that can show a change.
RUN_VIEWS = 4  # Where runs stand in for sittings, they are about this long.
LONG_HISTORY = 20  # Users with this many views decide whether a log has sittings to speak of.
CHUNK_FLOATS = 2_000_000  # Views times dimensions held at once.


@dataclass(frozen=True, eq=False)
class Views:
    """Views by user and then by time. `user` is a position in `users`, and `row` one in `space.units`."""

    space: ItemSpace
    users: pl.Series
    source: Ints  # the row of the log
    user: Ints
    row: Ints
    time: Ints
    count: Ints  # the visits that a view stands for
    sitting: Ints  # rises along the views
    timed: bool  # Without times, each visit is a sitting of its own.

    @classmethod
    def of(cls, space: ItemSpace, log: Log, *, runs: bool = False) -> Self:
        """With `runs`, runs of a few views stand in for sittings; `lacks_sittings` says when they must."""
        row, source = space.rows(log), log.order(space.seed)
        source = source[row[source] >= 0]
        user = log.user[source]
        sitting: Ints = np.arange(len(source))
        if log.time is not None:
            sitting = _runs(user) if runs else number_sittings(log)[source]
        time = np.zeros(len(source), np.int64) if log.time is None else log.time[source]
        count = np.ones(len(source), np.int32) if log.count is None else log.count[source]
        return cls(space, log.users, source, user, row[source], time, count, sitting, log.time is not None)

    def __len__(self) -> int:
        return len(self.user)

    def where(self, views: Bools | Ints | slice) -> Self:
        """These views alone; users keep their numbers."""
        if isinstance(views, np.ndarray) and views.dtype == bool:
            views = slice(None) if views.all() else np.flatnonzero(views)
        names = ("source", "user", "row", "time", "count", "sitting")
        return replace(self, **{name: getattr(self, name)[views] for name in names})

    def chunks(self) -> Iterator[slice]:
        """Stretches of whole users, small enough to hold a vector for each view."""
        starts = np.flatnonzero(opens(self.user))
        bounds = starts[opens(starts // max(CHUNK_FLOATS // self.space.dimensions, 1))].tolist()
        return map(slice, bounds, [*bounds[1:], len(self)])

    def means(self, group: Ints, weight: Floats) -> Floats:
        """For each run of views with the same `group`, the sum of their vectors times `weight`."""
        return self.space.sums(summing(group, self.row, weight, self.space.units.shape[0]))

    def shares(self, group: Ints) -> Floats:
        """Each view's share of the visits in its run of equal `group`."""
        starts = np.flatnonzero(opens(group))
        totals = np.add.reduceat(self.count, starts, dtype=float)
        return np.asarray(self.count / np.repeat(totals, np.diff(starts, append=len(group))))


def lacks_sittings(log: Log) -> bool:
    """Whether most long histories have too few sittings to compare, as where ratings are entered at once."""
    if log.time is None:
        return False
    sittings, views = count_sittings(log), np.bincount(log.user)
    long = views >= min(LONG_HISTORY, np.quantile(views, 0.9, method="lower"))
    return bool(np.median(sittings[long]) < MIN_SITTINGS)


def places(keys: Ints) -> tuple[Ints, Ints]:
    """The position of each place within its run of equal keys, from 0, and the length of that run."""
    starts = np.flatnonzero(opens(keys))
    lengths = np.diff(starts, append=len(keys))
    return np.arange(len(keys)) - np.repeat(starts, lengths), np.repeat(lengths, lengths)


def summing(group: Ints, column: Ints, weight: Floats, columns: int) -> Sparse:
    """A row for each run of equal `group`, which holds each place's weight in its column."""
    from scipy.sparse import csr_array

    starts = np.append(np.flatnonzero(opens(group)), len(group))
    return csr_array((weight, column, starts), shape=(len(starts) - 1, columns), copy=True)


def _runs(user: Ints) -> Ints:
    position, length = places(user)
    run = (2 * position + 1) * (length // RUN_VIEWS).clip(1) // (2 * length)
    return np.cumsum(opens(user) | opens(run)) - 1
