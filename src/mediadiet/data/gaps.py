"""How long each view lasted."""

import numpy as np
import polars as pl

from mediadiet.arrays import Floats
from mediadiet.data.log import Log


def viewing_seconds(log: Log) -> Floats:
    """Each row's duration, or else the gap to its user's next later visit; NaN where unknown.

    Views at the same moment have no order, so they share one gap.
    """
    if log.duration is not None:
        return log.duration
    seconds = np.full(len(log), np.nan, np.float32)
    if log.time is None:
        return seconds
    order = (
        pl.DataFrame({"u": log.user, "t": log.time}).select(pl.arg_sort_by("u", "t")).to_series().to_numpy()
    )
    user, time = log.user[order], log.time[order]
    starts = np.flatnonzero(np.r_[True, (user[1:] != user[:-1]) | (time[1:] != time[:-1])])
    gaps = np.where(np.diff(user[starts]) == 0, np.diff(time[starts]) / 1e6, np.nan)
    seconds[order] = np.repeat(np.r_[gaps, np.nan], np.diff(starts, append=len(log)))
    return seconds
