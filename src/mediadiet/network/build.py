"""Building the co-exposure network of a log."""

import os
from dataclasses import replace
from typing import Any

from mediadiet.data.log import Log
from mediadiet.data.reader import read_log
from mediadiet.data.receipt import Receipt
from mediadiet.errors import TooLarge
from mediadiet.execution import progress
from mediadiet.network.network import Network
from mediadiet.network.projection import Sums, audience_of
from mediadiet.network.selection import choose_outlets, sample_users
from mediadiet.settings.base import accepts
from mediadiet.settings.network import NetworkSettings
from mediadiet.settings.reading import ReadingSettings


@accepts(NetworkSettings, ReadingSettings)
def build_network(log: Any, *, items: Any = None, users: Any = None, **options: Any) -> Network:
    """Project a log onto its outlets. `log` is a `Log`, or anything that `read_log` takes.

    Files are read in shards of users if they do not fit in memory, or if `shards` or `scheduler` is given.
    The network is the same either way.
    """
    settings, reading = NetworkSettings.pick(options), ReadingSettings.among(options)
    on_disk = isinstance(log, str | os.PathLike | list | tuple)
    if not (on_disk and (settings.shards or settings.scheduler is not None)):
        try:
            return _project_whole(read_log(log, items=items, users=users, **reading), settings)
        except TooLarge:
            if not on_disk:
                raise
    from mediadiet.network.shards import project_in_shards

    return project_in_shards(log, items, users, ReadingSettings(**reading), settings)


def _project_whole(log: Log, settings: NetworkSettings) -> Network:
    """Memory peaks here, so whatever the caller does not hold is let go as soon as it has served."""
    with progress("Projecting the log"):
        receipt, log = Receipt(log.summary, tuple(log.warnings)), log.by_outlet()
        sample, users = sample_users(log, len(log), settings), len(log.users)
        if sample is not log:
            log = replace(log, time=None, duration=None, gap=None)
        outlets = choose_outlets(log.items, log.reach, users, settings)
        audience = audience_of(log, outlets, settings)
        sums = Sums.of(audience, settings)
        if sample is not log:
            del log, audience
            audience = audience_of(sample, outlets, settings)
    return sums.network(outlets, users, audience, receipt, settings)
