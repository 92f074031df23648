"""A log that is at hand, as one shard or split by user into several."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from mediadiet.arrays import Ints
from mediadiet.data.log import ID_FIELDS, ROW_FIELDS, Log, without_unused
from mediadiet.execution import threads
from mediadiet.settings.base import RunSettings


@dataclass(frozen=True, eq=False)
class InMemory:
    """Logs that share no person."""

    logs: list[Log]

    @classmethod
    def of(cls, log: Log, count: int, run: RunSettings) -> Self:
        """Up to `count` runs of the sorted users, with about as many rows each."""
        if count == 1 or not len(log):
            return cls([log])
        rows = np.zeros(len(log.users), np.int64)
        np.add.at(rows, log.user, 1)
        firsts = np.flatnonzero(np.diff((np.cumsum(rows) - rows) * count // len(log), prepend=-1))
        bounds = np.append(firsts, len(rows))
        shard = np.repeat(np.arange(len(firsts), dtype=np.int32), np.diff(bounds))
        columns = _dealt(log, shard, np.add.reduceat(rows, firsts), run)

        def part(number: int) -> Log:
            first, stop = bounds[number : number + 2].tolist()
            own = {name: shards[number] for name, shards in columns.items()}
            own["user"] -= first
            own["users"] = log.users[first:stop]
            for codes in own.keys() & ID_FIELDS.keys() - {"user"}:
                ids = ID_FIELDS[codes]
                own[codes][:], own[ids] = without_unused(own[codes], getattr(log, ids))

            def belongs(people: pl.Series) -> pl.Series:
                return log.users.gather(firsts[1:]).search_sorted(people, "right").eq(number)

            arrivals = None if log.arrivals is None else log.arrivals.filter(belongs(log.arrivals["user"]))
            return replace(log, **own, nonusers=log.nonusers.filter(belongs(log.nonusers)), arrivals=arrivals)

        with threads(run) as each:
            return cls(list(each(part, range(len(firsts)))))

    @property
    def numbers(self) -> list[int]:
        return list(range(len(self.logs)))

    def load(self, shard: int) -> Log:
        """One of several is a copy, so that what it computes is let go with it."""
        return replace(self.logs[shard]) if len(self.logs) > 1 else self.logs[0]


def _dealt(log: Log, shard: Ints, sizes: Ints, run: RunSettings) -> dict[str, list[Any]]:
    """Each column's rows for each shard, given each user's `shard` and the shards' `sizes`."""
    from mediadiet.data.ordering_kernels import deal

    ends, names = np.cumsum(sizes), [name for name in ROW_FIELDS if getattr(log, name) is not None]

    def split(name: str) -> list[Any]:
        column = getattr(log, name)
        grouped, bits = np.empty_like(column), f"i{column.itemsize}"
        deal(log.user, shard, column.view(bits), ends - sizes, grouped.view(bits))
        return np.split(grouped, ends[:-1])

    with threads(run) as each:
        return dict(zip(names, each(split, names), strict=True))
