"""Building the co-exposure network of a log."""

from typing import Any

import numpy as np
import polars as pl

from mediadiet.arrays import Ints
from mediadiet.data.log import Log, hash_ids
from mediadiet.data.reader import read_log
from mediadiet.errors import InputError, TooLittleData
from mediadiet.execution import progress
from mediadiet.network.network import Audience, Network
from mediadiet.network.projection import Sums, audience_of
from mediadiet.results import counted
from mediadiet.settings.base import accepts
from mediadiet.settings.network import ENOUGH_REACH, NetworkSettings
from mediadiet.settings.reading import ReadingSettings


@accepts(NetworkSettings, ReadingSettings)
def build_network(log: Any, *, items: Any = None, users: Any = None, **options: Any) -> Network:
    """Project a log onto its outlets. `log` is a `Log`, or anything that `read_log` takes."""
    settings = NetworkSettings.pick(options)
    log = read_log(log, items=items, users=users, **ReadingSettings.among(options)).by_outlet()
    with progress("Projecting the log"):
        outlets = choose_outlets(log.items, log.reach, len(log.users), settings)
        audience = audience_of(log, outlets, settings)
        sums = Sums.of(audience, settings)
        if len(log.users) > settings.max_users:
            audience = audience_of(sample_users(log, len(log.users), settings), outlets, settings)
    return assemble(outlets, sums, len(log.users), audience, settings)


def choose_outlets(items: pl.Series, reach: Ints, users: int, settings: NetworkSettings) -> pl.Series:
    """The items with enough reach, at most `max_outlets` of them, still in sorted order."""
    least = settings.min_reach or min(ENOUGH_REACH, -(-users // 100))
    widest = np.argsort(-reach.astype(np.int64), kind="stable")[: settings.max_outlets]
    kept = np.sort(widest[reach[widest] >= least])
    if len(kept) < 2:
        raise TooLittleData(
            f"A network needs two outlets with {counted(least, 'user')} or more each, and this log has "
            f"{len(kept)}. Use a larger log, group items with --outlet, or lower --min-reach."
        )
    return items.gather(kept).rename("outlet")


def sample_users(log: Log, everyone: int, settings: NetworkSettings) -> Log:
    """This log's part of a random sample of about `max_users` out of `everyone`, whatever the sharding."""
    chosen = hash_ids(log.users, settings.seed, "sample") / 2.0**64 <= settings.max_users / everyone
    return log if chosen.all() else log.select(chosen[log.user])


def assemble(
    outlets: pl.Series, sums: Sums, users: int, audience: Audience, settings: NetworkSettings
) -> Network:
    """The network of everyone's sums, with all or a sample of the users as its audience."""
    if sums.population == 0:
        raise InputError(f"Every survey weight in {settings.survey_weight!r} is 0. Name another column.")
    sampled = len(audience.log.users)
    note = (
        f"Reach and overlap count all {users:,} users; communities and their evidence use a random sample of "
        f"{sampled:,} (--max-users)."
    )
    return Network(
        outlets=outlets,
        reach=sums.reach,
        overlap=sums.overlap,
        weights=settings.weights,
        edges=sums.overlap if sums.edges is None else sums.edges,
        loops=sums.reach if sums.loops is None else sums.loops,
        population=sums.population,
        panel_size=users,
        audience=audience,
        outlet_table=audience.log.item_table,
        coverage=sums.covered / sums.views,
        notes=(note,) if sampled < users else (),
    )
