"""From users' visits to the audience that outlets share.

Every figure is a sum over users, so the shards of a log can be projected apart and added up.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from mediadiet.arrays import Floats, Ints, Sparse
from mediadiet.data.log import Log
from mediadiet.data.stats import LogStats
from mediadiet.errors import InputError
from mediadiet.execution import core_count, threads
from mediadiet.inference.weights import survey_weights
from mediadiet.network.network import Audience, Network
from mediadiet.settings.base import RunSettings
from mediadiet.settings.network import NetworkSettings

USERS_A_CALL = 200_000  # Between calls of the kernel Ctrl-C gets through.
_ONE_CORE = RunSettings(jobs=1)


def project(
    counts: Sparse, weight: Floats | None = None, *, visits: bool = False, run: RunSettings = _ONE_CORE
) -> tuple[Floats, Floats]:
    """Edges and loops from a users-by-outlets matrix in sorted CSR form, each user counting `weight` times.

    With B the matrix of who visited what and C the counts, the edges are B'B off the diagonal and the loops
    are the reach. With `visits` they are C'C and the total visits.
    """
    upper, loops = _project_once(counts, weight, visits, run)
    return upper + upper.T, loops


def _project_once(
    counts: Sparse, weight: Floats | None, visits: bool, run: RunSettings
) -> tuple[Floats, Floats]:
    """`project`, with each edge above the diagonal alone. Mirroring takes longer than a shard's sums."""
    from mediadiet.network.projection_kernels import add_pairs

    users, outlets = counts.shape
    starts, columns = counts.indptr.astype(np.int64), counts.indices.astype(np.int32, copy=False)
    values = counts.data.astype(np.int64) if visits else np.empty(0, np.int64)
    weight = np.ones(users) if weight is None else np.array(weight, float)
    cores = core_count(run) if users * outlets > USERS_A_CALL else 1
    sums = np.zeros((outlets, outlets))

    def add_rows(core: int) -> None:
        mine = np.arange(outlets) % cores == core
        add_pairs(starts[first : first + USERS_A_CALL + 1], columns, values, weight[first:], mine, sums)

    with threads(run) as each:
        for first in range(0, users, USERS_A_CALL):  # noqa: B007
            list(each(add_rows, range(cores)))
    loops = sums.diagonal().copy()
    np.fill_diagonal(sums, 0)
    return sums, loops


def audience_of(log: Log, outlets: pl.Series, settings: NetworkSettings) -> Audience:
    """The users of a log, with their visits to these outlets. The log need not have seen every one."""
    known = log.items.is_in(outlets.implode()).to_numpy()
    position = np.where(known, outlets.search_sorted(log.items).to_numpy().astype(np.int32), -1)
    kept = log.visits if known.all() else log.visits[:, np.flatnonzero(known)]
    columns = kept.indices if known.sum() == len(outlets) else position[known][kept.indices]
    counts = csr_array((kept.data, columns, kept.indptr), shape=(len(log.users), len(outlets)))
    return Audience(log, position, counts, survey_weights(log, settings.survey_weight))


@dataclass(frozen=True)
class Bounds:
    """What limits the survey-weighted sums of a log."""

    weight: float  # the largest
    users: int
    products: int  # the sum over users of the square of their most visits to one outlet

    @classmethod
    def of(cls, audience: Audience) -> Self:
        assert audience.weight is not None
        most = audience.counts.max(axis=1).data.astype(np.int64)
        return cls(float(audience.weight.max(initial=0)), len(audience.weight), int(most @ most))

    def __add__(self, other: Self) -> Self:
        return type(self)(
            max(self.weight, other.weight), self.users + other.users, self.products + other.products
        )


def _addable(weight: Floats, total: float) -> Floats:
    """Weights rounded to the last digit that a sum of up to `total` holds.

    Such sums involve no further rounding, so they are the same in any order and for any number of shards.
    """
    rounded: Floats = np.round(weight / (step := 2 * np.spacing(total))) * step
    return rounded


@dataclass(frozen=True)
class Sums:
    """What a set of users adds to a network."""

    overlap: Floats  # above the diagonal, as are the edges
    reach: Floats
    edges: Floats | None  # only with weights="visits"
    loops: Floats | None
    population: float
    covered: int  # views of the network's outlets
    views: int

    @classmethod
    def of(cls, audience: Audience, settings: NetworkSettings, bounds: Bounds | None) -> Self:
        """`bounds`, those of the whole log, go with survey weights."""
        counts, log = audience.counts, audience.log
        weight = visit_weight = None
        if audience.weight is not None and bounds is not None:
            weight = _addable(audience.weight, bounds.weight * bounds.users)
            visit_weight = _addable(audience.weight, bounds.weight * bounds.products)
        overlap, reach = _project_once(counts, weight, False, settings)
        by_visits = settings.weights == "visits"
        edges, loops = _project_once(counts, visit_weight, True, settings) if by_visits else (None, None)
        return cls(
            overlap,
            reach,
            edges,
            loops,
            population=len(log.users) if weight is None else float(weight.sum()),
            covered=_total(counts.data),
            views=len(log) if log.count is None else _total(log.count),
        )

    @classmethod
    def total(cls, parts: Iterator[Self]) -> Self:
        """The sum of the shards'. A matrix can take 800 MB, so they are added into the first and let go."""
        sums = dict(vars(next(parts)))
        for part in parts:
            for name in (name for name in sums if sums[name] is not None):
                sums[name] += getattr(part, name)
            del part
        return cls(**sums)

    def network(
        self, outlets: pl.Series, users: int, audience: Audience, source: LogStats, settings: NetworkSettings
    ) -> Network:
        """The network of all `users`, with them or a sample of them as its audience."""
        if self.population == 0:
            raise InputError(f"Every survey weight in {settings.survey_weight!r} is 0. Name another column.")
        sampled = len(audience.log.users)
        note = (
            f"Reach and overlap count all {users:,} users; the other figures about communities use a random "
            f"sample of {sampled:,} (--sample-rows)."
        )
        overlap = self.overlap + self.overlap.T
        return Network(
            outlets=outlets,
            reach=self.reach,
            overlap=overlap,
            weights=settings.weights,
            edges=overlap if self.edges is None else self.edges + self.edges.T,
            loops=self.reach if self.loops is None else self.loops,
            population=self.population,
            panel_size=users,
            audience=audience,
            outlet_table=audience.log.item_table,
            coverage=self.covered / self.views,
            notes=(note,) if sampled < users else (),
            source=source,
            settings=settings,
        )


def _total(counts: Ints) -> int:
    return int(counts.sum(dtype=np.int64))
