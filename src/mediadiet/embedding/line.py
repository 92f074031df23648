"""Item vectors by LINE of second order (Tang et al. 2015), with items as vertices and users as contexts.

Lock-free threads would not be repeatable. So items and users are each dealt into P groups, P depending on
the data alone, which sorts the edges into P x P cells. The cells of one diagonal share no item and no user,
and can train side by side in any order. A cell draws its negatives from its own group of users.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from os import PathLike
from typing import Literal

import numpy as np

from mediadiet.arrays import Floats, Ints, Sparse, positions
from mediadiet.data.inputs import LogSource, TableSource
from mediadiet.data.log import Log
from mediadiet.data.reader import read_log
from mediadiet.embedding.svd import learn_folds
from mediadiet.embedding.vectors import Vectors
from mediadiet.errors import InputError, TooLittleData
from mediadiet.execution import progress, stream, threads
from mediadiet.settings.base import accepts
from mediadiet.settings.embedding import MAX_SAMPLES, SAMPLES_AN_EDGE, EmbeddingSettings
from mediadiet.settings.log import SelectionSettings
from mediadiet.settings.reading import ReadingSettings

NOISE_POWER = 0.75  # Negatives are drawn by user degree to this power.
NOISE_SLOTS = 8  # Slots of the noise table for each user, on average; an edge's odds are kept to one slot.
CELL_EDGES = 50_000  # A cell of about this size takes milliseconds, which dwarfs the cost of handing it out.
MAX_GROUPS = 32  # Also the most threads that can work at once.
MIN_PASSES = 20  # The rate falls between diagonals, so a small budget is cut into at least this many passes.
DIVERGED = 100  # The sigmoid is flat beyond a product of 8, so sound vectors stay far below this.
LOWEST_RATE = 1e-4  # As a share of the first, as in the authors' code.


@accepts(EmbeddingSettings, ReadingSettings, SelectionSettings)
def embed_items(
    log: LogSource,
    *,
    items: TableSource | None = None,
    # Settings. scripts/sync_settings.py writes these from settings/.
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | object | None = None,
    dimensions: int = 100,
    negatives: int = 5,
    learning_rate: float = 0.025,
    samples: int | None = None,
    min_items: int = 11,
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
) -> Vectors:
    """Learn a vector for each item from who consumed it.

    Items that no user with `min_items` items consumed get none. The result also holds the folds' vectors,
    with which these same users' diets can be tracked.

    Parameters:
        log: A `Log`, or anything that `read_log` takes.
        items: A table with titles.
        seed: Seed of every random choice.
        jobs: Cores to use; all by default.
        scheduler: Address of a Dask scheduler to run on (in Python, also a client).
        dimensions: Length of an item's vector.
        negatives: Negative samples for each edge.
        learning_rate: First learning rate; it falls linearly.
        samples: Edges to sample in training; by default 50 for each edge.
        min_items: Fewest distinct items that a user needs to train the vectors.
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
    """
    options = dict(locals())
    settings = EmbeddingSettings.pick(options)
    log = read_log(log, items=items, **ReadingSettings.among(options), **SelectionSettings.among(options))
    vectors = line_vectors(log, settings)
    held_out = learn_folds(log, settings)[:, positions(vectors.items, log.items)].swapaxes(0, 1)
    return replace(vectors, held_out=np.ascontiguousarray(held_out), seed=settings.seed)


def line_vectors(log: Log, settings: EmbeddingSettings) -> Vectors:
    """The vectors of the items that training reached."""
    values, reach = train_vectors(log.visits, settings)
    seen = np.flatnonzero(reach)
    return Vectors(log.items.gather(seen), values[seen], log.reach[seen], log.titles.gather(seen))


def sample_budget(edges: int, settings: EmbeddingSettings) -> int:
    """The number of edges to sample."""
    return settings.samples or min(SAMPLES_AN_EDGE * edges, MAX_SAMPLES)


def train_vectors(visits: Sparse, settings: EmbeddingSettings) -> tuple[Floats, Ints]:
    """Train on a users-by-items matrix; return each item's vector and its number of training users.

    An item without any gets zeros.
    """
    from mediadiet.row_kernels import aligned_zeros

    degree = np.diff(visits.indptr)
    trains = degree >= settings.min_items
    if not trains.any():
        raise TooLittleData(
            f"No user has the {settings.min_items} distinct items needed to learn item vectors (the most is "
            f"{degree.max(initial=0)}). Use a longer log, or lower --min-items."
        )
    item, degree = visits.indices[np.repeat(trains, degree)], degree[trains]
    reach = np.bincount(item, minlength=visits.shape[1])
    budget = sample_budget(len(item), settings)
    with progress("Learning item vectors", budget) as advance, threads(settings) as each:
        rng = stream(settings.seed, "line")
        grid = _Grid.deal(item, degree, reach, rng)
        items, users = (aligned_zeros(len(rows), settings.dimensions) for rows in (reach, degree))
        values = items[:, : settings.dimensions]
        values[reach > 0] = (
            rng.random((np.count_nonzero(reach), settings.dimensions), np.float32) - 0.5
        ) / settings.dimensions
        passes = max(math.ceil(budget / len(item)), MIN_PASSES)
        train = partial(grid.train, items, users, settings.negatives, budget / len(item) / passes)
        for done in range(passes):
            for step, shift in enumerate(rng.permutation(grid.groups)):
                rate = settings.learning_rate * max(1 - (done + step / grid.groups) / passes, LOWEST_RATE)
                advance(sum(each(partial(train, done, rate, shift), range(grid.groups))))
    if not np.abs(values).max() < DIVERGED:  # NaN fails this too.
        raise InputError("Training diverged. Lower --learning-rate.")
    return np.ascontiguousarray(values), reach


@dataclass(frozen=True)
class _Grid:
    """The edges by cell, and what each group of users needs for its negatives."""

    cells: list[Ints]  # (item, user) rows in random order, at user group * groups + item group
    noise: list[Ints]  # each group's users, repeated by their odds, in random order
    streams: list[np.random.Generator]

    @property
    def groups(self) -> int:
        return len(self.noise)

    @classmethod
    def deal(cls, item: Ints, degree: Ints, reach: Ints, rng: np.random.Generator) -> "_Grid":
        """`item` lists each user's items in turn, `degree[u]` of them."""
        groups = int(np.clip(2 * round(math.sqrt(len(item) / CELL_EDGES) / 2), 2, MAX_GROUPS))
        user_group, item_group = _deal(degree, groups, rng), _deal(reach, groups, rng)
        # A group's users get neighbouring rows, so that a cell touches few pages of memory.
        by_group = np.argsort(user_group, kind="stable")
        row = np.empty(len(degree), np.int32)
        row[by_group] = np.arange(len(degree))
        cell = np.repeat(user_group * groups, degree) + item_group[item]
        edges = np.column_stack([item.astype(np.int32, copy=False), np.repeat(row, degree)])
        pairs = edges.view(np.int64).ravel()[np.argsort(cell, kind="stable")]
        cells = np.split(pairs, np.cumsum(np.bincount(cell, minlength=groups**2))[:-1])
        for pairs in cells:
            rng.shuffle(pairs)
        odds = degree[by_group] ** NOISE_POWER
        slots = np.ceil(odds * (NOISE_SLOTS / odds.mean()) - rng.random(len(odds))).clip(1).astype(np.intp)
        members = np.split(
            np.arange(len(degree), dtype=np.int32), np.cumsum(np.bincount(user_group, minlength=groups))[:-1]
        )
        noise: list[Ints] = [rng.permutation(np.repeat(users, slots[users])) for users in members]
        return cls([pairs.view(np.int32).reshape(-1, 2) for pairs in cells], noise, rng.spawn(groups))

    def train(
        self,
        items: Floats,
        users: Floats,
        negatives: int,
        share: float,
        done: int,
        rate: float,
        shift: int,
        group: int,
    ) -> int:
        """Train one cell on its next `share` of edges, `done` such shares having gone before; count them."""
        from mediadiet.embedding.line_kernels import SHARED_BY, train_edges
        from mediadiet.row_kernels import LINE_FLOATS

        edges, noise = self.cells[group * self.groups + (group + shift) % self.groups], self.noise[group]
        first, last = (int(passes * share * len(edges)) for passes in (done, done + 1))
        if first == last:
            return 0
        start = first % len(edges)
        stop = start + last - first
        for part in (edges[start:stop], edges[: max(stop - len(edges), 0)]):
            if len(part):
                batches, skipped = -(-len(part) // SHARED_BY), self.streams[group].integers(len(noise))
                drawn = np.resize(np.roll(noise, skipped), (batches, negatives))
                train_edges(items, users, part, drawn, rate, (0,) * (items.shape[1] // LINE_FLOATS))
        return last - first


def _deal(degree: Ints, groups: int, rng: np.random.Generator) -> Ints:
    """Random groups with about the same number of edges: each run of similar degrees is dealt out anew."""
    hands = rng.permuted(np.tile(np.arange(groups, dtype=np.int16), (-(-len(degree) // groups), 1)), axis=1)
    group = np.empty(len(degree), np.int16)
    group[np.argsort(-degree, kind="stable")] = hands.ravel()[: len(degree)]
    return group
