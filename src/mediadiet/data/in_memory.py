"""A log that is at hand, as one shard or split by user into several."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from mediadiet.arrays import Ints
from mediadiet.data.log import ID_FIELDS, Log, without_unused
from mediadiet.execution import threads
from mediadiet.settings.base import RunSettings


@dataclass(frozen=True, eq=False)
class InMemory:
    """Logs that share no person."""

    logs: list[Log]

    @classmethod
    def split(cls, log: Log, columns: dict[str, Any], count: int, run: RunSettings) -> Self:
        """Up to `count` runs of the sorted users, with about as many rows each, from `Log.taken_apart`.

        `columns` is emptied on the way, so that the rows are never held twice.
        """
        rows = np.zeros(len(log.users), np.int64)
        np.add.at(rows, columns["user"], 1)
        firsts = np.flatnonzero(np.diff((np.cumsum(rows) - rows) * count // rows.sum(), prepend=-1))
        bounds = np.append(firsts, len(rows))
        shard = np.repeat(np.arange(len(firsts), dtype=np.min_scalar_type(count)), np.diff(bounds))
        user, sizes = columns["user"], np.add.reduceat(rows, firsts)
        dealt = {name: _dealt(columns.pop(name), user, shard, sizes) for name in [*list(columns)[1:], "user"]}

        def part(number: int) -> Log:
            first, stop = bounds[number : number + 2].tolist()
            own = {name: shards[number] for name, shards in dealt.items()}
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


def _dealt(column: Any, user: Ints, shard: Ints, sizes: Ints) -> list[Any]:
    """A column's rows for each shard, given each user's `shard` and the shards' `sizes`."""
    from mediadiet.data.ordering_kernels import deal

    ends, grouped, bits = np.cumsum(sizes), np.empty_like(column), f"i{column.itemsize}"
    deal(user, shard, column.view(bits), ends - sizes, grouped.view(bits))
    return np.split(grouped, ends[:-1])
