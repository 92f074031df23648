"""Sittings: a user's views with no long pause between them. Views of one sitting are not independent."""

import numpy as np

from mediadiet.arrays import Ints
from mediadiet.data.log import Log, remembered
from mediadiet.data.ordering import sort_rows

PAUSE_SECONDS = 1800  # The usual end of a session in web analytics.


@remembered
def number_sittings(log: Log) -> Ints:
    """The sitting of each row of a timed log, numbered from 0 by user and then by time.

    A pause starts when a view ends, where the log says how long it lasted, and otherwise when it begins.

    >>> import polars as pl
    >>> minutes, ids = np.array([0, 90, 20, 20]), pl.Series(["a", "b"])
    >>> log = Log(np.array([0, 0, 0, 1]), np.array([0, 1, 1, 0]), ids, ids, time=minutes * 60_000_000)
    >>> number_sittings(log).tolist()
    [0, 1, 0, 2]
    """
    assert log.time is not None
    seconds = None if log.duration is None else np.nan_to_num(log.duration)
    order = sort_rows(log.user, log.time, lambda rows: [] if seconds is None else [seconds[rows]])
    pause = np.diff(log.time[order]) / 1e6
    if seconds is not None:
        pause -= seconds[order[:-1]]
    opens = (np.diff(log.user[order]) != 0) | (pause > PAUSE_SECONDS)
    sitting = np.zeros(len(log), np.int32)
    sitting[order[1:]] = np.cumsum(opens, dtype=np.int32)
    return sitting


def count_sittings(log: Log) -> Ints:
    """The number of sittings of each user of a timed log."""
    sitting, user = number_sittings(log), np.zeros(len(log), np.int32)
    user[sitting] = log.user
    return np.bincount(user[: sitting.max() + 1])
