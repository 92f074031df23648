"""What the calendar alone gives: each view replaced by another user's view from about the same time.

A window of fixed length is empty in a sparse log and needlessly wide in a dense one. So time is cut into
periods that each hold enough users. A redraw picks one of the period's other users, then one of their views
in it, so that neither one user's burst nor a bot stands for the whole offer.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from mediadiet.arrays import Ints

PERIOD_USERS = 30  # Enough that two redraws seldom come from the same user.
PERIOD_SHARE = 0.25  # Of a small panel; waiting for nearly everyone would make one period of the whole log.


@dataclass(frozen=True, eq=False)
class Periods:
    """The views of a log, grouped by period and within it by user. Such a group is a stay."""

    rows: Ints  # the views, stay after stay
    stay: Ints  # of each view
    stay_starts: Ints  # positions in `rows`, and its length
    period: Ints  # of each view
    period_starts: Ints  # positions among the stays, and their number
    span: float  # seconds from first to last view in the period of the median view

    @classmethod
    def of(cls, user: Ints, time: Ints, stratum: Ints | None = None) -> Self:
        """Cut at least one view into periods. Rows come by user, as from `Log.ordered`.

        Views with equal times share a period. With `stratum`, a small number for each view, each stratum
        has periods of its own.
        """
        from mediadiet.inference.redraw_kernels import cut_periods

        present = np.count_nonzero(user[1:] != user[:-1]) + 1
        enough = int(np.clip(present * PERIOD_SHARE, 2, PERIOD_USERS))
        by_time = _order(time)
        strata = [by_time]
        if stratum is not None:
            stratum = stratum[by_time]
            strata = [by_time[stratum == kind] for kind in np.flatnonzero(np.bincount(stratum))]
        of_row, seconds = np.empty(len(user), np.int32), np.empty(0)
        for rows in strata:
            period, ends = cut_periods(user[rows].astype(np.int32, copy=False), time[rows], enough)
            of_row[rows] = len(seconds) + period
            seconds = np.append(seconds, (time[rows[ends - 1]] - time[rows[np.append(0, ends[:-1])]]) / 1e6)
        span = np.quantile(seconds, 0.5, weights=np.bincount(of_row), method="inverted_cdf")
        return cls._of_stays(user, of_row, float(span))

    @classmethod
    def _of_stays(cls, user: Ints, of_row: Ints, span: float) -> Self:
        rows = _order(of_row)
        period = of_row[rows]
        opens = np.append(True, (np.diff(user[rows]) != 0) | (np.diff(period) != 0))
        stay = np.empty(len(rows), np.int32)
        stay[rows] = np.cumsum(opens, dtype=np.int32) - 1
        stay_starts = np.flatnonzero(np.append(opens, True)).astype(np.int32)
        period_starts = np.searchsorted(period[opens], np.arange(period[-1] + 2)).astype(np.int32)
        return cls(rows, stay, stay_starts, of_row, period_starts, span)

    def offering(self, item: Ints) -> Self:
        """The same periods, whose redraws give items instead of rows. That spares a trip to memory."""
        return replace(self, rows=item[self.rows])

    def redraw(self, rng: np.random.Generator, views: Ints | None = None) -> Ints:
        """For each of these rows (all by default), the row of another user's view in the same period.

        `log.item[periods.redraw(rng)]` are the items of a redrawn log. A lone user gets their own.
        """
        own, period = (self.stay, self.period) if views is None else (self.stay[views], self.period[views])
        first = self.period_starts[period]
        stays = self.period_starts[period + 1] - first
        other = first + (own - first + 1 + _below(stays - 1, rng)) % stays
        start = self.stay_starts[other]
        drawn: Ints = self.rows[start + _below(self.stay_starts[other + 1] - start, rng)]
        return drawn


def _below(limits: Ints, rng: np.random.Generator) -> Ints:
    """A random whole number under each limit, or 0 for a limit of 0."""
    return (rng.random(limits.shape) * limits).astype(np.int32)


def _order(keys: Ints) -> Ints:
    """A stable sort, several times as fast as NumPy's."""
    order = pl.DataFrame({"key": keys}).select(pl.arg_sort_by("key", maintain_order=True))
    return order.to_series().to_numpy().astype(np.int32)
