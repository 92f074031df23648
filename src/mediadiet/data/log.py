"""The log: who consumed what and when, as compact arrays of integers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from mediadiet.arrays import Bools, Floats, Hashes, Ints, Sparse
from mediadiet.data.ordering import count_pairs, sort_rows
from mediadiet.data.read.account import Note
from mediadiet.data.read.times import MICROSECONDS_A_DAY as MICROSECONDS_A_DAY
from mediadiet.data.stats import LogStats, unlisted_text, unused_text
from mediadiet.execution import child_seed
from mediadiet.results import Result
from mediadiet.settings.log import SelectionSettings
from mediadiet.settings.reading import ReadingSettings

if TYPE_CHECKING:
    from mediadiet.data.side_table import SideTable

P = ParamSpec("P")
T = TypeVar("T")

_ROW_FIELDS = ("user", "item", "time", "duration", "gap", "count", "outlet", "host", "source")
ID_FIELDS = {"user": "users", "item": "items", "outlet": "outlets", "host": "hosts", "source": "sources"}


def remembered(compute: Callable[Concatenate[Log, P], T]) -> Callable[Concatenate[Log, P], T]:
    """Keep a function's latest result with the log, since several questions ask for it. None may change it.

    On Python 3.11 a `cached_property` would make the threads of different shards wait for each other.
    """

    @wraps(compute)
    def recall(log: Log, /, *args: P.args, **named: P.kwargs) -> T:
        kept = vars(log).setdefault("_remembered", {})
        latest: tuple[Any, T] | None = kept.get(compute.__name__)
        if latest is None or latest[0] != (args, named):
            latest = kept[compute.__name__] = (args, named), compute(log, *args, **named)
        return latest[1]

    return recall


@dataclass(frozen=True)
class Origin:
    """How a log was read: enough to repeat it."""

    sources: tuple[str, ...] = ()  # the paths as the user wrote them; none for a frame or a simulation
    settings: ReadingSettings = field(default_factory=ReadingSettings)
    columns: dict[str, str] = field(default_factory=dict)  # the column that played each role
    notes: tuple[Note, ...] = ()
    time_kinds: frozenset[str] = frozenset()  # how the times were read, as `TimeColumn.met` has it
    selection: SelectionSettings = field(default_factory=SelectionSettings)


@dataclass(frozen=True, eq=False, repr=False)
class Log(Result):
    """One row for each view, in no particular order; `ordered` gives the canonical one.

    `user`, `item` and `outlet` are int32 positions in `users`, `items` and `outlets`, which hold the original
    ids as sorted text. Every id occurs in some row. `nonusers` has the sorted ids of people who
    are in the data but use nothing, as some respondents of a survey do.
    """

    user: Ints
    item: Ints
    users: pl.Series
    items: pl.Series
    time: Ints | None = None  # int64 microseconds since 1970, UTC
    duration: Floats | None = None  # float32 seconds; NaN where unknown
    count: Ints | None = None  # int32 visits that a row stands for, at least 1
    outlet: Ints | None = None  # only where the network's nodes are not the items; -1 for none
    outlets: pl.Series | None = None
    timezone: str = "UTC"  # where a day starts
    item_table: SideTable | None = None
    user_table: SideTable | None = None
    dropped: dict[str, int] = field(default_factory=dict)  # rows of the source left out, by reason
    outlet_table: SideTable | None = None  # where the items table lists outlets, not items
    gap: Floats | None = None  # float32 seconds to the next visit, kept from before rows were left out
    host: Ints | None = None  # only where items come from URLs, for matching a list of sites
    hosts: pl.Series | None = None
    source: Ints | None = None  # how each view was reached, from `source_column`; -1 where blank
    sources: pl.Series | None = None
    nonusers: pl.Series = field(default_factory=lambda: pl.Series("user", [], pl.String))
    arrivals: pl.DataFrame | None = None  # `user` and first `time`, kept from before rows were left out
    origin: Origin = field(default_factory=Origin)

    @classmethod
    def from_codes(cls, user: Ints, item: Ints, users: pl.Series, items: pl.Series, **rest: Any) -> Log:
        """Build a log from positions in lists of distinct ids, which may be unsorted or partly unused."""
        parts = {"user": user, "item": item, "users": users, "items": items, **rest}
        for codes, ids in ID_FIELDS.items():
            if parts.get(codes) is not None:
                parts[codes], parts[ids] = _renumber(parts[codes], parts[ids].rename(codes))
        return cls(**parts)

    @classmethod
    def concat(cls, logs: list[Log]) -> Log:
        """One log of several shards of users. All but the rows and the users' arrivals is the first one's."""
        parts: dict[str, Any] = {"nonusers": pl.concat(log.nonusers for log in logs).sort()}
        logs = [log for log in logs if len(log)] or logs[:1]
        for name in _ROW_FIELDS:
            columns = [getattr(log, name) for log in logs]
            if columns[0] is not None and name in ID_FIELDS:
                lists = [getattr(log, ID_FIELDS[name]) for log in logs]
                ids = parts[ID_FIELDS[name]] = pl.concat(lists).unique().sort()
                # The last place is for the code -1, which stays.
                places = (np.append(ids.search_sorted(own), -1).astype(np.int32) for own in lists)
                columns = [place[codes] for place, codes in zip(places, columns, strict=True)]
            parts[name] = None if columns[0] is None else np.concatenate(columns)
        arrivals = [log.arrivals for log in logs if log.arrivals is not None]
        return replace(logs[0], **parts, arrivals=pl.concat(arrivals) if arrivals else None)

    def __len__(self) -> int:
        return len(self.user)

    def select(self, rows: Bools | Ints) -> Log:
        """The log of these rows alone, its ids numbered afresh."""
        parts = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return Log.from_codes(**{**parts, **self._rows(rows)})

    def keeping_people(self, rows: Bools) -> Log:
        """Like `select`, but users who are left with no row join the `nonusers`."""
        log = self.select(rows)
        gone = self.users.filter(~self.users.is_in(log.users.implode()))
        return replace(log, nonusers=pl.concat([self.nonusers, gone]).sort())

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_remembered"}

    def taken_apart(self) -> tuple[Log, dict[str, Any]]:
        """The log without its rows, and the columns of its rows, `user` first."""
        return replace(self, **self._rows(np.arange(0))), self._rows(slice(None))

    def forget(self) -> None:
        """Let go of what has been `remembered`."""
        vars(self).pop("_remembered", None)

    def ordered(self, seed: int) -> Log:
        """The same log with its rows in `order`."""
        return replace(self, **self._rows(self.order(seed)))

    @remembered
    def order(self, seed: int) -> Ints:
        """The rows by user, then by time.

        Ties go by a seeded hash of the original ids: file order or item order could fake a trend.
        """
        users, items = self.user_hashes(seed), hash_ids(self.items, seed, "items") | np.uint64(1)

        def tie_keys(rows: Ints) -> list[Any]:
            rest = (self.duration, self.count, self.outlet, self.host, self.source)
            tie = users[self.user[rows]] * items[self.item[rows]]
            return [tie, *(part[rows] for part in rest if part is not None)]

        return sort_rows(self.user, self.time, tie_keys)

    def user_hashes(self, seed: int) -> Hashes:
        """A random number for each user that depends on the seed and their id alone."""
        return hash_ids(self.users, seed, "users")

    def by_outlet(self) -> Log:
        """The log whose items are this log's outlets, less the views that have none."""
        return self if self.outlet is None else self._by_outlet

    @cached_property
    def _by_outlet(self) -> Log:
        assert self.outlet is not None
        log = self if (self.outlet >= 0).all() else self.select(self.outlet >= 0)
        assert log.outlet is not None and log.outlets is not None
        table = log.outlet_table or (log.item_table and log.stats.table_of_outlets(log.outlet_pairs()))
        gone: dict[str, Any] = dict.fromkeys(("outlet", "outlets", "outlet_table", "host", "hosts"))
        idle = pl.concat([self.nonusers, self.users.filter(~self.users.is_in(log.users.implode()))]).sort()
        return replace(log, item=log.outlet, items=log.outlets, item_table=table, nonusers=idle, **gone)

    def outlet_pairs(self) -> pl.DataFrame:
        """Each `item` with each `outlet` that it was viewed on."""
        assert self.outlet is not None and self.outlets is not None
        known = np.flatnonzero(self.outlet >= 0)
        shape = len(self.items), len(self.outlets)
        pairs = count_pairs(self.item[known], self.outlet[known], None, shape).tocoo()
        return pl.DataFrame({"item": self.items.gather(pairs.row), "outlet": self.outlets.gather(pairs.col)})

    def mismatches(self) -> list[tuple[str, pl.Series]]:
        """Where a side table and the log fail to match: a sentence, and the ids, which may be people's."""
        sides = {
            "item": (self.item_table, self.items),
            "outlet": (self.outlet_table, self.outlets),
            "user": (self.user_table, self.users),
        }
        found = []
        for noun, (table, ids) in sides.items():
            if table is None or ids is None:
                continue
            ids = pl.concat([ids, self.nonusers]) if noun == "user" else ids
            unlisted, unused = ids.filter(table.rows_of(ids).is_null()), table.unused(ids)
            found.append((unlisted_text(table, noun, len(unlisted)), unlisted))
            found.append((unused_text(table, noun, len(unused)), unused))
        return [(sentence, ids) for sentence, ids in found if sentence]

    def first_times(self) -> Ints:
        """When each user of a timed log was first seen, counting rows that a selection left out."""
        if self.arrivals is not None:
            return self.users.replace_strict(self.arrivals["user"], self.arrivals["time"]).to_numpy()
        rows = pl.DataFrame({"user": self.user, "time": self.time})
        return rows.group_by("user").min().sort("user")["time"].to_numpy()

    def instant(self, moment: datetime) -> int:
        """A time as this log counts it. Without an offset it is in the log's zone."""
        local = moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(self.timezone))
        return (local - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)

    def days(self, time: Ints) -> Ints:
        """The local day of each time, counted from 1970-01-01."""
        return self.local_times(time).dt.date().to_physical().to_numpy()

    def local_times(self, time: Ints) -> pl.Series:
        """Times of this log as dates and times in its zone."""
        return pl.Series("time", time).cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(self.timezone)

    @property
    @remembered
    def visits(self) -> Sparse:
        """Users by items, in sorted CSR form: how often each user visited each item."""
        return count_pairs(self.user, self.item, self.count, (len(self.users), len(self.items)))

    @property
    @remembered
    def reach(self) -> Ints:
        """The number of distinct users of each item."""
        reach = np.zeros(len(self.items), np.int64)
        np.add.at(reach, self.visits.indices, 1)  # Unlike bincount, this makes no widened copy.
        return reach

    @cached_property
    def titles(self) -> pl.Series:
        """What to call each item: its title in the items table, or else its id."""
        return self.items if self.item_table is None else self.item_table.titles(self.items)

    @property
    def table(self) -> pl.DataFrame:
        """The rows with their original ids."""
        columns = {
            "user": self.users.gather(self.user),
            "item": self.items.gather(self.item),
            "time": None if self.time is None else self.local_times(self.time),
            "duration": self.duration,
            "count": self.count,
            "outlet": _spelled_out(self.outlet, self.outlets),
            "source": _spelled_out(self.source, self.sources),
        }
        return pl.DataFrame({name: column for name, column in columns.items() if column is not None})

    @cached_property
    def stats(self) -> LogStats:
        """The log's totals."""
        return LogStats.of(self)

    @property
    def summary(self) -> dict[str, Any]:
        return self.stats.summary

    @property
    def findings(self) -> list[str]:
        return self.stats.findings

    @property
    def warnings(self) -> list[str]:
        return self.stats.warnings

    @property
    def private_notes(self) -> list[str]:
        return self.stats.private_notes

    def _rows(self, rows: Bools | Ints | slice) -> dict[str, Any]:
        if not isinstance(rows, slice) and rows.dtype == bool:
            rows = np.flatnonzero(rows)  # Several times as fast as a mask.
        return {name: part[rows] for name in _ROW_FIELDS if (part := getattr(self, name)) is not None}


def hash_ids(ids: pl.Series, seed: int, purpose: str) -> Hashes:
    """A random number for each id, the same wherever and with whichever others the id appears."""
    return ids.hash(child_seed(seed, purpose)).to_numpy()


def _spelled_out(codes: Ints | None, ids: pl.Series | None) -> pl.Series | None:
    return None if codes is None or ids is None else ids.extend_constant(None, 1).gather(codes)


def _renumber(codes: Ints, ids: pl.Series) -> tuple[Ints, pl.Series]:
    if not ids.is_sorted():
        order = ids.arg_sort()
        codes, ids = np.append(order.arg_sort(), -1).astype(np.int32)[codes], ids.gather(order)
    return without_unused(codes.astype(np.int32, copy=False), ids)


def without_unused(codes: Ints, ids: pl.Series) -> tuple[Ints, pl.Series]:
    """Codes into the ids that occur, and those ids."""
    used = np.zeros(len(ids) + 1, bool)  # The last place is for the code -1, which stays.
    used[codes] = True
    if used[:-1].all():
        return codes, ids
    position = np.cumsum(used, dtype=np.int32) - 1
    position[-1] = -1
    return position[codes], ids.filter(used[:-1])
