"""A log is a sequence of shards of users, and a small log is one shard.

Every question learns what it needs from `sample`, and then measures everyone with `map`. Totals and warnings
come from the sum of the shards, so no answer depends on how the log was held.
"""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from operator import add
from pathlib import Path
from typing import Any, Self, TypeVar

import polars as pl

from mediadiet.arrays import Bools, Ints
from mediadiet.data.in_memory import InMemory
from mediadiet.data.inputs import LogSource, TableSource
from mediadiet.data.log import Log, hash_ids
from mediadiet.data.ordering import load_kernels
from mediadiet.data.reader import nothing_left, read_log
from mediadiet.data.scratch import ScratchFiles, estimate_rows, split_log
from mediadiet.data.selection import Selection
from mediadiet.data.side_table import SideTable
from mediadiet.data.stats import LogStats
from mediadiet.errors import InputError, TooLarge
from mediadiet.execution import Local, finish_tasks, side_by_side
from mediadiet.memory import release_freed_memory
from mediadiet.settings.log import SelectionSettings, ShardSettings
from mediadiet.settings.reading import ReadingSettings
from mediadiet.signals import stopping_cleanly

R = TypeVar("R")
S = TypeVar("S")

IN_MEMORY_ROWS = 40_000_000  # The shards of a longer log go to disk, which keeps an analysis under 3 GB.
SHARD_ROWS = 1_000_000
MIN_SHARDS = 8  # Enough to keep a small cluster busy.
MIN_SHARD_ROWS = 20_000  # A shard has a fixed cost, which thousands of tiny ones would multiply.


@dataclass(frozen=True, eq=False)
class OutletCount:
    """Who visits outlets, in some shards."""

    reach: pl.DataFrame  # as from `item_reach`
    users: pl.Series  # those who have an outlet
    nonusers: pl.Series  # the people who have none

    @classmethod
    def of(cls, log: Log) -> Self:
        log = log.by_outlet()
        return cls(item_reach(log), log.users, log.nonusers)

    def __add__(self, other: Self) -> Self:
        people = pl.concat([self.users, other.users]), pl.concat([self.nonusers, other.nonusers])
        return type(self)(_add_reach([self.reach, other.reach]), *people)


@dataclass(frozen=True, eq=False)
class Shards:
    """A log, each user's rows all in one shard. Each shard numbers its own ids, so align them by id."""

    store: InMemory | ScratchFiles
    stats: LogStats
    settings: ShardSettings

    def map(self, function: Callable[..., R], *shared: Any, label: str) -> list[R]:
        """`function(*shared, log)` for each shard that has rows. A cluster must be able to import it."""
        return list(self.each(function, *shared, label=label))

    def each(
        self, function: Callable[..., R], *shared: Any, label: str, local: Local = "threads"
    ) -> Iterator[R]:
        """Like `map`, but yield results as they come, for large ones. Both give them in no fixed order."""
        return self._each(self._outlet_table, function, shared, label, local)

    def _each(
        self,
        outlet_table: SideTable | None,
        function: Callable[..., R],
        shared: tuple[Any, ...],
        label: str,
        local: Local = "threads",
    ) -> Iterator[R]:
        store, run = self.store, _few_at_once(self.settings, self.stats.rows, len(self.store.numbers))
        if isinstance(store, InMemory):  # Sending it to a cluster would cost more than measuring it.
            run = replace(run, scheduler=None)
        task = store, outlet_table, function, shared
        self._release()
        for _, results in finish_tasks(_on_shard, store.numbers, run, label=label, shared=task, local=local):
            while results:  # Emptied, so that nothing here holds a result while the next is computed.
                yield results.pop()
        self._release()

    def _release(self) -> None:
        """Between the steps on a very large log, hold as little as can be."""
        if self.stats.rows > IN_MEMORY_ROWS:
            if "sample" in vars(self):
                self.sample.forget()
            release_freed_memory()

    def side_by_side(self, first: Callable[[], R], second: Callable[[], S]) -> tuple[R, S]:
        """Two independent steps on this log: at once, unless it is so large that memory matters more."""
        if self.sampled or len(self.store.numbers) > 1:
            done = first()
            self._release()
            return done, second()
        return side_by_side(first, second, self.settings)

    @property
    def sampled(self) -> bool:
        """Whether `sample` is less than the whole log."""
        return self.stats.rows > self.settings.sample_rows

    @cached_property
    def sample(self) -> Log:
        """Everyone, or random users with about `sample_rows` rows. A user's id alone decides."""
        if len(self.store.numbers) == 1 and isinstance(self.store, InMemory) and not self.sampled:
            return self.store.logs[0]
        share = self.settings.sample_rows / self.stats.rows
        logs = self.map(_sample, share, self.settings.seed, label="Sampling users")
        stats = self.stats
        nonusers = stats.nonusers.filter(_chosen(share, self.settings.seed, stats.nonusers))
        return replace(
            Log.concat(logs), nonusers=nonusers, user_table=stats.user_table, dropped=dict(stats.dropped)
        )

    @cached_property
    def reach(self) -> Ints:
        """The number of users of each of `stats.items`, among everyone."""
        if self.stats.outlets is None:
            return self.outlet_count.reach["reach"].to_numpy()
        return _add_reach(self.each(item_reach, label="Counting reach"))["reach"].to_numpy()

    @cached_property
    def outlet_count(self) -> OutletCount:
        """The audience of outlets, which are the items unless others were named."""
        return reduce(add, self.each(OutletCount.of, label="Counting reach"))

    @cached_property
    def _outlet_table(self) -> SideTable | None:
        """What the items table says of outlets depends on all their items, not on one shard's."""
        stats = self.stats
        whole = len(self.store.numbers) == 1 and not self.sampled
        if whole or stats.outlets is None or stats.item_table is None or stats.outlet_table is not None:
            return None
        pairs = self._each(None, Log.outlet_pairs, (), "Listing outlets")
        return stats.table_of_outlets(pl.concat(pairs).unique())


def item_reach(log: Log) -> pl.DataFrame:
    """The `reach` of each `item` in one shard."""
    return pl.DataFrame({"item": log.items, "reach": log.reach})


def _add_reach(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The sum of the shards' `item_reach`, by item."""
    return reduce(lambda some, more: pl.concat([some, more]).group_by("item").sum().sort("item"), parts)


@contextmanager
def open_log(
    source: LogSource | Shards,
    items: TableSource | None,
    users: TableSource | None,
    options: Mapping[str, Any],
) -> Iterator[Shards]:
    """Read a log under the `LOG_SETTINGS` among `options`. Scratch files last until the block ends.

    Shards that are open already are passed on as they are, so several questions can share one reading.
    """
    if isinstance(source, Shards):
        yield source
        return
    settings, reading = ShardSettings.pick(options), ReadingSettings.pick(options)
    on_disk = isinstance(source, str | os.PathLike | list | tuple)
    rows = estimate_rows(source, reading) if on_disk else 0
    if not (on_disk and (settings.shards or settings.scheduler is not None or rows > IN_MEMORY_ROWS)):
        shards = None
        with suppress(TooLarge) if on_disk else ExitStack():
            chosen = ReadingSettings.among(options) | SelectionSettings.among(options)
            shards = _held(partial(read_log, source, items=items, users=users, **chosen), rows, settings)
        if shards is not None:
            yield shards
            return
    count = _usable(settings.shards or max(rows // SHARD_ROWS + 1, MIN_SHARDS), rows)
    selection = Selection.of(SelectionSettings.pick(options))
    with stopping_cleanly(), _scratch_folder(settings.scratch) as folder:
        files = split_log(source, Path(folder), count, reading, selection, settings, items=items, users=users)
        yield Shards(files, _add_stats(files, _few_at_once(settings, rows, count)), settings)


def _held(read: Callable[[], Log], expected_rows: int, settings: ShardSettings) -> Shards:
    """Measuring takes ten times the memory of the rows, so only a log within its sample stays whole."""
    log = side_by_side(read, load_kernels, settings)[0] if expected_rows > SHARD_ROWS else read()
    stats = log.stats
    needed = stats.rows // SHARD_ROWS + 1 if stats.rows > settings.sample_rows else 1
    count = _usable(settings.shards or needed, stats.rows)
    if count == 1 or not stats.rows:
        return Shards(InMemory([log]), stats, settings)
    log, columns = log.taken_apart()
    return Shards(InMemory.split(log, columns, count, settings), stats, settings)


def _usable(count: int, rows: int) -> int:
    return min(count, max(rows // MIN_SHARD_ROWS, 2 * MIN_SHARDS))


def _few_at_once(settings: ShardSettings, rows: int, shards: int) -> ShardSettings:
    """Threads hold no more rows at once than the sample has, however many cores there are."""
    room = max(settings.sample_rows * shards // max(rows, 1), 1)
    return settings if shards == 1 else replace(settings, jobs=min(settings.jobs or room, room))


def _scratch_folder(parent: str | None) -> tempfile.TemporaryDirectory[str]:
    try:
        return tempfile.TemporaryDirectory(prefix="mediadiet-", dir=parent, ignore_cleanup_errors=True)
    except OSError as error:
        raise InputError(
            f"Cannot write to the scratch folder: {error}. Name another with --scratch."
        ) from None


def _add_stats(files: ScratchFiles, settings: ShardSettings) -> LogStats:
    parts = finish_tasks(_shard_stats, files.numbers, settings, label="Counting rows", shared=(files,))
    stats = reduce(add, (part for _, part in parts))
    stats = replace(stats, dropped=stats.dropped + Counter(files.dropped), user_table=files.user_table)
    if not stats.rows:
        raise nothing_left(stats.dropped, files.rows(files.numbers[0], files=1))
    return stats


def _shard_stats(files: ScratchFiles, shard: int) -> LogStats:
    return replace(files.load(shard).stats, user_table=None)  # The caller has that table.


def _sample(share: float, seed: int, log: Log) -> Log:
    return replace(log.select(_chosen(share, seed, log.users)[log.user]), user_table=None)


def _chosen(share: float, seed: int, ids: pl.Series) -> Bools:
    return hash_ids(ids, seed, "sample") / 2.0**64 <= share


def _on_shard(
    store: InMemory | ScratchFiles,
    outlet_table: SideTable | None,
    function: Callable[..., R],
    shared: tuple[Any, ...],
    shard: int,
) -> list[R]:
    log = store.load(shard)
    if outlet_table is not None:
        log = replace(log, outlet_table=outlet_table)
    return [function(*shared, log)] if len(log) else []
