"""Calendar periods: the week, month or year of each view."""

import polars as pl

from mediadiet.arrays import Ints
from mediadiet.data.log import Log
from mediadiet.data.ordering import distinct
from mediadiet.settings.log import PERIOD_LENGTHS


def first_days(log: Log, every: str) -> Ints:
    """For each row of a timed log, the local day on which its period starts, counted from 1970-01-01."""
    assert log.time is not None
    days, day = distinct(log.days(log.time))
    return pl.Series(days).cast(pl.Date).dt.truncate(PERIOD_LENGTHS[every]).to_physical().to_numpy()[day]
