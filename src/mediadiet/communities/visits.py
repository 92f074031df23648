"""People's visits in the two forms that question 1 needs: as they were made, and once for each outlet."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from mediadiet.arrays import Bools, Floats, Hashes, Ints, sum_by
from mediadiet.data.log import Log, hash_ids
from mediadiet.data.ordering import distinct, stable_order
from mediadiet.inference.sittings import number_sittings
from mediadiet.network.network import Audience

MIN_USERS = 50  # With a pair of visits. Fewer leave under ten to a fold.
FOLDS = 5
# Two people's likeness counts twice, once with each of them held out, which at most doubles the variance.
CROSS_FIT_VARIANCE = 2
BATCHES = 50  # Of people, for the jackknife. Each lies within one fold.
ENOUGH_RETURNING = 500  # So many people with several sittings can speak for a log, whatever their share.
ENOUGH_ROWS, ENOUGH_VISITORS = 300_000, 150  # In all, and for nine outlets in ten.
TELLING_VISITS = 40  # So many visits show a person's taste; more would let a few people drown out the rest.


@dataclass(frozen=True, eq=False)
class Visits:
    """Rows in order of user, sitting and outlet. Two rows make a pair only if their sittings differ.

    Where sittings are not told apart, each row is a user's visits to one outlet, and a sitting of its own.
    """

    user: Ints
    sitting: Ints  # rises through the rows
    outlet: Ints
    count: Ints | Floats
    time: Ints | None  # of one of the row's visits, at random
    first: Ints | None  # the time of the earliest
    weight: Floats  # survey weight of each user
    lot: Hashes  # a random number for each user, from their id alone
    outlets: int
    by_sitting: bool
    cell: Ints | None = None  # of each row, such as its period, where users are to be measured in parts

    @classmethod
    def of(cls, audience: Audience, cell: Ints | None = None, share: float = 1.0) -> Self:
        """The visits of this `share` of the people whose survey weight is not 0, numbered as in the log."""
        log, (users, outlets) = audience.log, audience.counts.shape
        weight = np.ones(users) if audience.weight is None else audience.weight
        if share < 1:
            rows = np.flatnonzero((draw_lots(log.users) / 2.0**64 < share)[log.user])
            columns = {name: getattr(log, name) for name in ("user", "item", "time", "duration", "count")}
            log = replace(log, **{name: c[rows] for name, c in columns.items() if c is not None})
        outlet = np.where(weight[log.user] > 0, audience.outlet_of_item[log.item], -1)
        visits = cls.in_log(log, outlet, outlets, weight, cell)
        return visits if cell is not None or visits.has_sittings else visits.without_sittings()

    @classmethod
    def enough_of(cls, audience: Audience) -> Self:
        """The visits of everyone, or of as many random people as it takes to place nearly every outlet."""
        counts, degree = audience.counts, np.diff(audience.counts.indptr)
        reach = np.bincount(counts.indices[np.repeat(degree > 1, degree)], minlength=counts.shape[1])
        share = max(ENOUGH_ROWS / max(reach.sum(), 1), ENOUGH_VISITORS / max(np.quantile(reach, 0.1), 1))
        return cls.of(audience, share=float(share))

    @classmethod
    def in_log(cls, log: Log, outlet: Ints, outlets: int, weight: Floats, cell: Ints | None) -> Self:
        """Every row of a log, given its `outlet`; -1 leaves it out."""
        sitting = log.user if log.time is None else number_sittings(log)
        rows = np.flatnonzero(outlet >= 0)
        rows = rows[stable_order(sitting[rows].astype(np.int64) * outlets + outlet[rows])]
        count = np.ones(len(rows), np.int32) if log.count is None else log.count[rows]
        time = None if log.time is None else log.time[rows]
        columns = (log.user[rows], sitting[rows], outlet[rows], count, time, time)
        return cls(
            *columns,
            weight,
            draw_lots(log.users),
            outlets,
            time is not None,
            None if cell is None else cell[rows],
        )

    @property
    def has_sittings(self) -> bool:
        """Whether enough people have several sittings to tell those apart. In most rating logs few have."""
        if not self.by_sitting:
            return False
        several = np.count_nonzero(np.diff(self.distinct.starts) > 1)
        return self.distinct.paired_users >= min(max(int(several) / 2, MIN_USERS), ENOUGH_RETURNING)

    def without_sittings(self) -> Self:
        """One row for each user and outlet, any two of which make a pair."""
        return replace(self, by_sitting=False)._merged()

    @cached_property
    def distinct(self) -> Self:
        """One row for each user and outlet, in the sitting of one of those visits."""
        if not self.by_sitting:
            return self
        return self._merged()

    def _merged(self) -> Self:
        key = self.user.astype(np.int64) * self.outlets + self.outlet
        order = stable_order(key)
        again = np.append(False, np.diff(key[order]) == 0)[: len(key)]
        # Most rows are a user's only one for their outlet, and stay as they are.
        repeated = again | np.roll(again, -1)
        rows, opens = order[repeated], ~again[repeated]
        starts, count, first = np.flatnonzero(opens), self.count.astype(float), self.first
        chosen = rows[starts]
        if self.time is not None and first is not None and len(rows):
            moment = pl.Series(self.time[rows] + self.outlet[rows]).hash().to_numpy()
            draw = moment * (self.lot[self.user[rows]] | np.uint64(1))
            least = np.minimum.reduceat(draw, starts)[np.cumsum(opens) - 1]
            chosen, first = np.minimum.reduceat(np.where(draw == least, rows, len(key)), starts), first.copy()
            first[chosen] = np.minimum.reduceat(first[rows], starts)
        count[chosen] = np.add.reduceat(count[rows], starts)
        kept = np.ones(len(key), bool)
        kept[rows], kept[chosen] = False, True
        merged = replace(self, count=count, first=first)
        if self.by_sitting:
            return merged.rows(kept)
        return replace(merged.rows(order[kept[order]]), sitting=np.arange(kept.sum(), dtype=np.int32))

    def __len__(self) -> int:
        return len(self.user)

    @property
    def users(self) -> int:
        return len(self.weight)

    @cached_property
    def starts(self) -> Ints:
        """Each user's first row, and the number of rows."""
        return np.append(0, np.cumsum(np.bincount(self.user, minlength=self.users)))

    @cached_property
    def sitting_starts(self) -> Ints:
        """Each sitting's first row, and the number of rows."""
        return np.append(np.flatnonzero(np.diff(self.sitting, prepend=-1)), len(self))

    @cached_property
    def sittings(self) -> Ints:
        """The number of each user's sittings."""
        return np.bincount(self.user[self.sitting_starts[:-1]], minlength=self.users)

    @property
    def paired_users(self) -> int:
        """The number of users who have a pair of rows. Only they say anything about camps."""
        return int(np.count_nonzero(self.sittings > 1))

    @cached_property
    def batch(self) -> Ints:
        """Each user's batch, and modulo `FOLDS` their fold."""
        return (self.lot % np.uint64(BATCHES)).astype(np.int32)

    @cached_property
    def opened(self) -> Ints:
        """Each row's position in `sitting_starts`."""
        return np.repeat(np.arange(len(self.sitting_starts) - 1), np.diff(self.sitting_starts))

    def in_other_sittings(self, values: Floats, kind: Ints | None = None) -> Floats:
        """For each row, the sum of `values` over the rows that it pairs with, or those of its `kind`."""
        user, sitting = self.user, self.opened
        if kind is not None:
            user, sitting = cells_of(user, kind), cells_of(sitting, kind)
        others: Floats = sum_by(user, values)[user] - sum_by(sitting, values)[sitting]
        return others

    def rows(self, chosen: Bools | Ints) -> Self:
        """These rows alone. Users keep their numbers."""
        chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        names = ("user", "sitting", "outlet", "count", "time", "first", "cell")
        return replace(self, **{n: c[chosen] for n in names if (c := getattr(self, n)) is not None})

    def of_users(self, chosen: Bools) -> Self:
        return self if chosen.all() else self.rows(chosen[self.user])

    def of_outlets(self, chosen: Bools) -> Self:
        """The visits to these outlets, which are numbered afresh."""
        rows = self.rows(chosen[self.outlet])
        position = np.cumsum(chosen, dtype=np.int32) - 1
        return replace(rows, outlet=position[rows.outlet], outlets=int(chosen.sum()))

    def in_cells(self) -> tuple[Self, Ints, Ints]:
        """Make a user of each user's rows in each `cell`, such as a period. Give their user and cell too."""
        assert self.cell is not None
        cells = int(self.cell.max(initial=0)) + 1
        key = self.user.astype(np.int64) * cells + self.cell
        order = stable_order(key)
        rows, opens = self.rows(order), np.diff(key[order], prepend=-1) != 0
        sitting = np.cumsum(opens | (np.diff(rows.sitting, prepend=-1) != 0), dtype=np.int32)
        user, cell = np.divmod(key[order][opens], cells)
        apart = replace(rows, user=np.cumsum(opens, dtype=np.int32) - 1, sitting=sitting)
        return replace(apart, weight=self.weight[user], lot=self.lot[user]), user, cell

    def at_most(self, rows: int) -> Self:
        """The visits of random users with about this many rows among them, or all if there are no more."""
        return self if len(self) <= rows else self.of_users(self.drawn(rows))

    def drawn(self, rows: int) -> Bools:
        """Random users with about this many rows among them."""
        reached = float(self.lot[self.sittings > 0].max(initial=0))  # These may be a sample already.
        chosen: Bools = self.lot <= reached * rows / max(len(self), 1)
        return chosen


def visitors(audience: Audience) -> Bools:
    """Who visits any outlet of the network, and has a survey weight above 0."""
    visiting: Bools = np.diff(audience.counts.indptr) > 0
    return visiting if audience.weight is None else visiting & (audience.weight > 0)


def draw_lots(users: pl.Series) -> Hashes:
    """What deals people into folds and samples. No seed has a part in it, so none can change a verdict."""
    return hash_ids(users, 0, "communities")


def cells_of(group: Ints, kind: Ints) -> Ints:
    """A number for each combination of the two, below a small multiple of their length."""
    key: Ints = group.astype(np.int64) * (kind.max(initial=0) + 1) + kind
    return key if key.max(initial=0) < 4 * len(key) else distinct(key)[1]
