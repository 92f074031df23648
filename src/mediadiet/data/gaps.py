"""How long each view lasted."""

import numpy as np

from mediadiet.arrays import Floats
from mediadiet.data.log import Log
from mediadiet.data.ordering import sort_rows


def viewing_seconds(log: Log) -> Floats:
    """Each row's duration, or else the gap to its user's next later visit; NaN where unknown.

    Views at the same moment have no order, so they share one gap.
    """
    if log.duration is not None:
        return log.duration
    if log.gap is not None:
        return log.gap
    seconds = np.full(len(log), np.nan, np.float32)
    if log.time is None or len(log) == 0:
        return seconds
    order = sort_rows(log.user, log.time, lambda rows: [])
    user, time = log.user[order], log.time[order]
    starts = np.flatnonzero(np.r_[True, (user[1:] != user[:-1]) | (time[1:] != time[:-1])])
    gaps = np.full(len(starts), np.nan, np.float32)
    np.divide(np.diff(time[starts]), 1e6, out=gaps[:-1], where=np.diff(user[starts]) == 0)
    seconds[order] = np.repeat(gaps, np.diff(starts, append=len(log)))
    return seconds
