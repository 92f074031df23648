"""Building the co-exposure network of a log."""

import os
from typing import Any

from mediadiet.data.log import Log
from mediadiet.data.reader import read_log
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


def _project_whole(source: Log, settings: NetworkSettings) -> Network:
    with progress("Projecting the log"):
        log = source.by_outlet()
        outlets = choose_outlets(log.items, log.reach, len(log.users), settings)
        audience = audience_of(log, outlets, settings)
        sums = Sums.of(audience, settings)
        if (sample := sample_users(source, len(log), settings)) is not source:
            audience = audience_of(sample.by_outlet(), outlets, settings)
    return sums.network(outlets, len(log.users), audience, source, settings)
