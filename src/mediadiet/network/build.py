"""Building the co-exposure network of a log.

One pass over the shards counts reach, which settles the outlets; a second adds up their overlap.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import reduce
from operator import add
from os import PathLike
from typing import Literal

import numpy as np
import polars as pl

from mediadiet.arrays import Ints
from mediadiet.data.inputs import LogSource, TableSource
from mediadiet.data.log import Log
from mediadiet.data.shards import Shards, open_log
from mediadiet.errors import TooLittleData
from mediadiet.execution import Local
from mediadiet.inference.weights import weigh_nonusers
from mediadiet.network.network import Network
from mediadiet.network.projection import Bounds, Sums, audience_of
from mediadiet.settings.base import accepts
from mediadiet.settings.log import LOG_SETTINGS
from mediadiet.settings.network import ENOUGH_REACH, NetworkSettings
from mediadiet.text import counted

PARALLEL_OUTLETS = 3000  # With more, a matrix outweighs its shard, so the cores share one at a time.


@accepts(NetworkSettings, *LOG_SETTINGS)
def build_network(
    log: LogSource | Shards,
    *,
    items: TableSource | None = None,
    users: TableSource | None = None,
    # Settings. scripts/sync_settings.py writes these from settings/.
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | object | None = None,
    survey_weight: str | None = None,
    weights: Literal["people", "visits"] = "people",
    max_outlets: int = 2000,
    min_reach: int | None = None,
    encoding: str | None = None,
    user: str | int | None = None,
    item: str | int | None = None,
    time: str | int | None = None,
    duration: str | int | None = None,
    count: str | int | None = None,
    outlet: str | int | None = None,
    source_column: str | int | None = None,
    wide: bool = False,
    never: str | int | None = None,
    missing: str | int | Sequence[str | int] | None = None,
    user_from_file: bool = False,
    split_items: bool = False,
    time_format: str | None = None,
    time_origin: str | date | None = None,
    timezone: str = "UTC",
    duration_unit: Literal["microseconds", "milliseconds", "seconds", "minutes", "hours"] | None = None,
    url_level: Literal["domain", "host", "page", "url"] | None = None,
    only_listed: bool = False,
    since: str | date | None = None,
    until: str | date | None = None,
    exclude: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
    min_seconds: float = 0.0,
    sample_rows: int = 5000000,
    scratch: str | PathLike[str] | None = None,
    shards: int | None = None,
) -> Network:
    """Project a log onto its outlets.

    Large files are read in shards of users, as are any if `shards` or `scheduler` is given. The network is
    the same either way.

    Parameters:
        log: A `Log`, or anything that `read_log` takes.
        items: A table of items or outlets, with their titles and the columns that settings name.
        users: A table of people, with the columns that settings name.
        seed: Seed of every random choice.
        jobs: Cores to use; all by default.
        scheduler: Address of a Dask scheduler to run on (in Python, also a client).
        survey_weight: Column of the users table that holds survey weights.
        weights: Edge weights: shared people, or products of visit counts.
        max_outlets: The network keeps at most this many outlets, by reach.
        min_reach: Fewest users that an outlet needs; by default 5, or 1% of users where that is less.
        encoding: Encoding of files that are not UTF-8; detected if not given.
        user: Column of user ids; recognised by name if not given.
        item: Column of item ids or URLs.
        time: Column of times, or 'DATE,CLOCK' for two; 'none' ignores them.
        duration: Column of viewing times; 'none' ignores them.
        count: Column of the visits that each row stands for; 'none' ignores it.
        outlet: Column of the log or the items table whose values are the network's nodes.
        source_column: Column of the log that says how each view was reached, such as search or a feed.
        wide: The log has one row for each user and one column for each outlet.
        never: With --wide, the answer that means never or no.
        missing: With --wide, the answers that mean no answer, or 'none'; in a log, the ids of unknown users.
        user_from_file: Each file, or each folder or archive of files, is one user; --user then names their
            profiles.
        split_items: A cell of the item column holds a list of items.
        time_format: How times are written: day-first, month-first, spreadsheet, a unit such as seconds or
            days, or a pattern such as %d/%m/%Y.
        time_origin: The date that numeric times count from, such as 1601-01-01 for Chrome or 2001-01-01 for
            Safari.
        timezone: Zone of times without an offset, and where a day starts.
        duration_unit: Unit of durations; seconds unless the column's name says otherwise.
        url_level: The part of a URL that is the item: the domain, or the page if one site has nearly all.
        only_listed: Keep only the items that the items table lists.
        since: Leave out views before this date (YYYY-MM-DD) or time.
        until: Leave out views after this date (YYYY-MM-DD), or from this time on.
        exclude: Items or outlets to leave out, or a file of them.
        min_seconds: Shortest view that counts; without durations, the gap to the next view.
        sample_rows: Past this many rows, communities and vectors are learned from a random sample of users.
        scratch: Folder for shards, which all workers share.
        shards: Split the log into up to this many shards of users, and hold few at a time.
    """
    options = dict(locals())
    settings = NetworkSettings.pick(options)
    with open_log(log, items, users, options) as opened:
        counts = opened.outlet_count
        reach, people = counts.reach, len(counts.users)
        idle = pl.concat([opened.stats.nonusers, counts.nonusers])
        outlets = choose_outlets(reach["item"], reach["reach"].to_numpy(), people, settings)
        bounds = None
        if settings.survey_weight is not None:
            bounds = reduce(add, opened.each(_bounds, outlets, settings, label="Reading survey weights"))
        local: Local = "inline" if len(outlets) > PARALLEL_OUTLETS else "threads"
        parts = opened.each(_project, outlets, settings, bounds, label="Projecting the log", local=local)
        sums = Sums.total(parts)
        audience = audience_of(opened.sample.by_outlet(), outlets, settings)
        _, nonusers = weigh_nonusers(counts.users, idle, opened.stats.user_table, settings.survey_weight)
        network = sums.network(outlets, people, audience, opened.stats, settings)
        return replace(network, nonusers=float(nonusers.sum()))


def choose_outlets(items: pl.Series, reach: Ints, users: int, settings: NetworkSettings) -> pl.Series:
    """The items with enough reach, at most `max_outlets` of them, still in sorted order."""
    least = settings.min_reach or min(ENOUGH_REACH, -(-users // 100))
    widest = np.argsort(-reach.astype(np.int64), kind="stable")[: settings.max_outlets]
    kept = np.sort(widest[reach[widest] >= least])
    if len(kept) < 2:
        lower = ", group items with --outlet, or lower --min-reach" if len(items) > 1 else ""
        raise TooLittleData(
            f"A network needs two outlets with {counted(least, 'user')} or more each, and this log has "
            f"{len(kept)}. Use a larger log{lower}."
        )
    return items.gather(kept).rename("outlet")


def _bounds(outlets: pl.Series, settings: NetworkSettings, log: Log) -> Bounds:
    return Bounds.of(audience_of(log.by_outlet(), outlets, settings))


def _project(outlets: pl.Series, settings: NetworkSettings, bounds: Bounds | None, log: Log) -> Sums:
    return Sums.of(audience_of(log.by_outlet(), outlets, settings), settings, bounds)
