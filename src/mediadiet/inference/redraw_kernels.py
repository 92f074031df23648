"""The scan that cuts a log into periods."""

import numpy as np

from mediadiet.arrays import Ints
from mediadiet.compiling import kernel


@kernel
def cut_periods(user: Ints, time: Ints, enough: int) -> tuple[Ints, Ints]:
    """The period of each view, and where each period ends. Views come in order of time.

    A period closes at the first change of time after it has `enough` users. A short last one joins
    the one before.
    """
    period = np.empty(len(user), np.int32)
    ends = np.empty(len(user) // enough + 1, np.int64)
    last_seen = np.full(user.max() + 1, -1, np.int32)
    closed = present = 0
    for row in range(len(user)):
        period[row] = closed
        if last_seen[user[row]] != closed:
            last_seen[user[row]] = closed
            present += 1
        if present >= enough and (row + 1 == len(user) or time[row + 1] != time[row]):
            ends[closed] = row + 1
            closed, present = closed + 1, 0
    if closed:
        for row in range(ends[closed - 1], len(user)):
            period[row] = closed - 1
    closed = max(closed, 1)
    ends[closed - 1] = len(user)
    return period, ends[:closed]
