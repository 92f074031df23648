"""Projecting a log in shards of users, so that no one process ever holds it.

The rows are split by user into scratch files. One pass over the shards counts reach, which settles the
outlets; a second adds up their overlap and brings back a random sample of users.
"""

import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from mediadiet.data.account import loss_notes
from mediadiet.data.log import Log, describe_input
from mediadiet.data.reader import nothing_listed
from mediadiet.data.shards import Shards, estimate_rows, split_log
from mediadiet.errors import InputError
from mediadiet.execution import finish_tasks
from mediadiet.network.network import Network
from mediadiet.network.projection import Sums, audience_of
from mediadiet.network.selection import choose_outlets, sample_users
from mediadiet.results import Result
from mediadiet.settings.network import NetworkSettings
from mediadiet.settings.reading import ReadingSettings

SHARD_ROWS = 10_000_000  # A worker needs about half a gigabyte for these.
MIN_SHARDS = 8  # Enough to keep a small cluster busy.


@dataclass(frozen=True, eq=False, repr=False)
class ShardedLog(Result):
    """The account of a log that was never held whole. `table` has each outlet's `reach`."""

    reach: pl.DataFrame
    items: pl.Series
    rows: int  # with an outlet
    users: int  # with an outlet
    account: dict[str, Any]  # as `Log.summary` gives it
    notes: tuple[str, ...] = ()

    @property
    def table(self) -> pl.DataFrame:
        return self.reach

    @property
    def summary(self) -> dict[str, Any]:
        return {**self.account, "items": len(self.items)}

    @property
    def findings(self) -> list[str]:
        return describe_input(self.summary)

    @property
    def warnings(self) -> list[str]:
        return [*self.notes, *loss_notes("the log", self.account["dropped"])]

    def __add__(self, other: "ShardedLog") -> "ShardedLog":
        a, b = self.account, other.account
        times = sorted(
            filter(None, (a["first"], a["last"], b["first"], b["last"])), key=datetime.fromisoformat
        )
        account = a | {key: a[key] + b[key] for key in ("rows", "kept", "users")}
        account["dropped"] = dict(sorted((Counter(a["dropped"]) + Counter(b["dropped"])).items()))
        account["first"], account["last"] = (times[0], times[-1]) if times else (None, None)
        reach = pl.concat([self.reach, other.reach]).group_by("outlet").sum().sort("outlet")
        items = pl.concat([self.items, other.items]).unique()
        return ShardedLog(reach, items, self.rows + other.rows, self.users + other.users, account, self.notes)


def project_in_shards(
    source: Any, items: Any, users: Any, reading: ReadingSettings, settings: NetworkSettings
) -> Network:
    """The network that `build_network` would make of the whole log."""
    count = settings.shards or max(estimate_rows(source, reading) // SHARD_ROWS + 1, MIN_SHARDS)
    try:
        scratch = tempfile.TemporaryDirectory(
            prefix="mediadiet-", dir=settings.scratch, ignore_cleanup_errors=True
        )
    except OSError as error:
        raise InputError(
            f"Cannot write to the scratch folder: {error}. Name another with --scratch."
        ) from None
    with scratch as folder:
        shards = split_log(source, Path(folder), count, reading, settings, items=items, users=users)
        whole = _tally(shards, settings)
        outlets = choose_outlets(
            whole.reach["outlet"], whole.reach["reach"].to_numpy(), whole.users, settings
        )
        sums, sample = _add_up(shards, outlets, whole.rows, settings)
    return sums.network(outlets, whole.users, audience_of(sample, outlets, settings), whole, settings)


def _tally(shards: Shards, settings: NetworkSettings) -> ShardedLog:
    parts = finish_tasks(
        _count_shard, range(shards.count), settings, label="Counting reach", shared=(shards,), local="inline"
    )
    whole = sum((part for _, part in parts), start=next(parts)[1])
    if not whole.account["kept"]:
        raise nothing_listed(replace(shards, item_table=None, user_table=None).load(0))
    unread = {"rows": sum(shards.dropped.values()), "kept": 0, "users": 0, "dropped": shards.dropped}
    nothing = replace(whole, reach=whole.reach.clear(), rows=0, users=0, account=whole.account | unread)
    return replace(whole + nothing, notes=shards.origin.notes)


def _count_shard(shards: Shards, shard: int) -> ShardedLog:
    log = shards.load(shard)
    nodes = log.by_outlet()
    reach = pl.DataFrame({"outlet": nodes.items, "reach": nodes.reach})
    return ShardedLog(reach, log.items, len(nodes), len(nodes.users), log.summary)


def _add_up(shards: Shards, outlets: pl.Series, rows: int, settings: NetworkSettings) -> tuple[Sums, Log]:
    shared, early, sums = (shards, outlets, rows, settings), {}, None
    samples: list[Log] = []
    for shard, part in finish_tasks(
        _project_shard,
        range(shards.count),
        settings,
        label="Projecting the log",
        shared=shared,
        local="inline",
    ):
        early[shard] = part
        while len(samples) in early:  # Sums of survey weights round the same only in the same order.
            more, sample = early.pop(len(samples))
            sums = more if sums is None else sums + more
            samples.append(sample)
    assert sums is not None
    return sums, _joined(samples, shards).by_outlet()


def _project_shard(
    shards: Shards, outlets: pl.Series, rows: int, settings: NetworkSettings, shard: int
) -> tuple[Sums, Log]:
    log = shards.load(shard)
    sums = Sums.of(audience_of(log.by_outlet(), outlets, settings), settings)
    return sums, replace(sample_users(log, rows, settings), user_table=None)


def _joined(logs: list[Log], shards: Shards) -> Log:
    """One log of several, with the columns that a network uses."""
    logs = [log for log in logs if len(log)]
    columns: dict[str, Any] = {}
    for name in ("user", "item", "outlet", "time", "count"):
        parts = [getattr(log, name) for log in logs]
        if parts[0] is not None and name not in ("time", "count"):
            lists = [getattr(log, f"{name}s") for log in logs]
            ids = columns[f"{name}s"] = pl.concat(lists).unique().sort()
            places = (
                np.append(ids.search_sorted(own), -1).astype(np.int32) for own in lists
            )  # -1 is no outlet.
            parts = [place[codes] for place, codes in zip(places, parts, strict=True)]
        columns[name] = None if parts[0] is None else np.concatenate(parts)
    columns |= dict.fromkeys(("duration", "gap", "host", "hosts"))
    return replace(logs[0], **columns, user_table=shards.user_table)
