"""The people whose visits find and test communities."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from mediadiet.arrays import Bools, Floats, Ints, Sparse
from mediadiet.network.network import Audience

MAX_ENTRIES = 3_000_000  # Beyond this a random sample of people gives the evidence, to bound its time.


@dataclass(frozen=True, eq=False)
class Panel:
    """Some users of an audience, in its order. An entry is one user's visits to one outlet."""

    counts: Sparse  # users by outlets, sorted CSR
    weight: Floats  # survey weights, all positive
    users: Ints  # positions in the audience's log

    @classmethod
    def of(cls, audience: Audience) -> Self:
        """Everyone whose survey weight is not 0."""
        size = audience.counts.shape[0]
        weight = np.ones(size) if audience.weight is None else audience.weight
        everyone = cls(audience.counts, weight, np.arange(size))
        return everyone if weight.all() else everyone.select(weight > 0)

    def __len__(self) -> int:
        return len(self.users)

    @cached_property
    def degree(self) -> Ints:
        """The number of outlets that each user visited."""
        degree: Ints = np.diff(self.counts.indptr)
        return degree

    @property
    def roaming(self) -> int:
        """The number of users with two outlets or more. Only they say anything about camps."""
        return int(np.count_nonzero(self.degree > 1))

    @property
    def entry_users(self) -> Ints:
        """The user of each entry."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.degree)

    def select(self, chosen: Bools) -> Self:
        return type(self)(self.counts[np.flatnonzero(chosen)], self.weight[chosen], self.users[chosen])

    def of_outlets(self, chosen: Ints) -> Self:
        return type(self)(self.counts[:, chosen], self.weight, self.users)

    def sample(self, share: float, rng: np.random.Generator) -> Self:
        """This share of the users at random; the panel itself from 1 up."""
        return self if share >= 1 else self.select(rng.permutation(len(self)) < share * len(self))

    def at_most(self, entries: int, rng: np.random.Generator) -> Self:
        """Random users with about this many entries among them, or all if there are no more."""
        return self.sample(entries / max(self.counts.nnz, 1), rng)

    def rows(self, audience: Audience) -> pl.DataFrame:
        """These users' rows of a timed log: `user` and `outlet` as positions in `counts`, `time`, `count`."""
        log = audience.log
        position = np.full(len(log.users), -1, np.int32)
        position[self.users] = np.arange(len(self))
        kept = np.flatnonzero((position >= 0)[log.user])
        kept = kept[audience.outlet_of_item[log.item[kept]] >= 0]
        assert log.time is not None
        columns = {"user": position[log.user[kept]], "outlet": audience.outlet_of_item[log.item[kept]]}
        count = np.ones(len(kept), np.int32) if log.count is None else log.count[kept]
        return pl.DataFrame({**columns, "time": log.time[kept], "count": count})


def membership(labels: Ints) -> Sparse:
    """Outlets by communities, with a 1 where an outlet belongs. A label of -1 belongs nowhere."""
    member = labels >= 0
    starts = np.append(0, np.cumsum(member)).astype(np.int32)
    ones = np.ones(member.sum(), np.int32)
    return csr_array((ones, labels[member].astype(np.int32), starts), (len(labels), labels.max() + 1))


def with_values(matrix: Sparse, values: Floats | Ints) -> Sparse:
    """A matrix with the same entries and other values."""
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
