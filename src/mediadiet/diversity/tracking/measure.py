"""Each user's breadth in each period, and the audience's breadth and sameness.

A period's figures rest on its own rows and on a space that later rows cannot move, if it is given:
categories, the user's own vectors, or those of an earlier run.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from os import PathLike
from typing import Literal

import numpy as np
import polars as pl

from mediadiet.arrays import Ints, positions
from mediadiet.data.inputs import LogSource, TableSource
from mediadiet.data.log import Log
from mediadiet.data.ordering import distinct
from mediadiet.data.shards import Shards, open_log
from mediadiet.diversity.breadth import breadth_by
from mediadiet.diversity.sameness import DailyViews, sameness_by
from mediadiet.diversity.space import Basis, ItemSpace, choose_space
from mediadiet.diversity.tracking.result import Diets
from mediadiet.diversity.tracking.tally import BEFORE_ANY, Tally
from mediadiet.diversity.views import Views
from mediadiet.embedding.placement import dated
from mediadiet.embedding.vectors import Vectors, as_vectors
from mediadiet.errors import TooLittleData
from mediadiet.execution import progress, serial_algebra
from mediadiet.inference.periods import first_days
from mediadiet.inference.weights import survey_weights
from mediadiet.settings.base import MIN_NAMED_REACH, RunSettings, accepts
from mediadiet.settings.diversity import BreadthSettings
from mediadiet.settings.log import LOG_SETTINGS, PeriodSettings


@dataclass(frozen=True, eq=False)
class _Gauge:
    """How any shard is measured."""

    space: ItemSpace
    stored: pl.Series | None  # the items with fixed vectors, where others are placed period by period
    daily: DailyViews
    every: str
    survey_weight: str | None


@accepts(BreadthSettings, *LOG_SETTINGS)
@serial_algebra()
def measure_diets(
    log: LogSource | Shards,
    *,
    every: Literal["week", "month", "year"] = "month",
    vectors: Vectors | TableSource | None = None,
    items: TableSource | None = None,
    users: TableSource | None = None,
    # Settings. scripts/sync_settings.py writes these from settings/.
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | object | None = None,
    survey_weight: str | None = None,
    category: str | None = None,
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
) -> Diets:
    """Measure the breadth of each user's diet in each period, and the audience's breadth and sameness.

    Give the `vectors` of an earlier result to keep its periods' figures as they were.

    Parameters:
        log: A `Log`, or anything that `read_log` takes.
        every: The length of a period.
        vectors: How alike items are: a `Vectors`, a file or a frame. Without it or `category`, they are
            learned from the log.
        items: A table of items or outlets, with their titles and the columns that settings name.
        users: A table of people, with the columns that settings name.
        seed: Seed of every random choice.
        jobs: Cores to use; all by default.
        scheduler: Address of a Dask scheduler to run on (in Python, also a client).
        survey_weight: Column of the users table that holds survey weights.
        category: Column of the items table with categories to use in place of vectors; | separates several.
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
    settings, length = BreadthSettings.pick(options), PeriodSettings(every=every).every or "month"
    with open_log(log, items, users, options) as opened:
        sample, given = opened.sample, as_vectors(vectors, settings.category)
        if sample.time is None:
            raise TooLittleData("Diets by period need times, and the log has none. Name them with --time.")
        used = given
        if given is None and settings.category is None:
            used = ItemSpace.learn(sample, settings).as_vectors()
        elif given is not None:
            used = _with_folds(given, sample, settings)
        with progress("Placing items"):
            gauge = _gauge(opened, used, length, settings)
        span = sample.local_times(np.array(opened.stats.span)).dt.date()
        tally = Tally.joined(opened.each(_measure_shard, gauge, label="Measuring diets"))
    if tally.users.is_empty():
        raise TooLittleData(
            f"No user has two sittings with measurable items in one {length}. Use a longer period, and check "
            "the ids of any vectors or categories."
        )
    return Diets(
        periods=tally.take_periods(),
        trend=tally.trend(),
        tally=tally,
        every=length,
        span=(span[0], span[1]),
        basis=Basis.LEARNED if given is None and used is not None else gauge.space.basis,
        vectors=used,
        sampled_users=len(sample.users) if opened.sampled else None,
        settings=settings,
    )


def _with_folds(vectors: Vectors, log: Log, run: RunSettings) -> Vectors:
    """Vectors of format 1 have no folds, and would make the periods that they were learned from look narrow.

    The reach that they note shows whether those are the log's first rows, and then the folds are learned
    there.
    """
    if vectors.reach is None or vectors.held_out is not None or log.time is None:
        return vectors
    rows = pl.DataFrame(
        {"user": log.user, "item": positions(log.items, vectors.items)[log.item], "time": log.time}
    )
    met = (
        rows.filter(pl.col("item") >= 0)
        .group_by("user", "item")
        .min()
        .sort("time")
        .head(int(vectors.reach.sum()))
    )
    if not np.array_equal(np.bincount(met["item"], minlength=len(vectors.items)), vectors.reach):
        return vectors
    space = ItemSpace.learn(log.select(log.time <= met["time"][-1]), run)
    return replace(vectors, held_out=space.held_out(vectors.items), seed=space.seed)


def _gauge(shards: Shards, vectors: Vectors | None, every: str, settings: BreadthSettings) -> _Gauge:
    sample, stored = shards.sample, None
    period = first_days(sample, every) + BEFORE_ANY
    if vectors is None:
        space = choose_space(shards, None, settings.category, settings)
    else:
        if vectors.reach is not None:
            # A result folder's file lacks the rarest items, so every run places those from their audience.
            common = np.flatnonzero(vectors.reach >= MIN_NAMED_REACH)
            vectors = (vectors.where(common) if len(common) else vectors).usable()
            stored = vectors.items
        space = ItemSpace.of_vectors(vectors, sample, settings.seed, period)
    daily = DailyViews.of(sample, period, survey_weights(sample, settings.survey_weight))
    return _Gauge(space, stored, daily, every, settings.survey_weight)


def _measure_shard(gauge: _Gauge, log: Log) -> Tally:
    period, weight = first_days(log, gauge.every) + BEFORE_ANY, survey_weights(log, gauge.survey_weight)
    breadths, counts = _breadths(gauge, log, period)
    weights = 1.0 if weight is None else weight[positions(breadths["user"], log.users)]
    terms = sameness_by(gauge.daily, log, period, weight)
    return Tally.of(breadths.with_columns(weight=weights), terms, counts)


def _breadths(gauge: _Gauge, log: Log, period: Ints) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each user's breadth in each period, and each period's views: all, measured and placed."""
    views = Views.of(gauge.space, log if gauge.stored is None else dated(log, gauge.stored, period))
    labels, place = distinct(period)
    fixed = len(gauge.space.items if gauge.stored is None else gauge.stored)
    measured = place[views.source]
    kinds = {
        "views": place,
        "measured": measured,
        "placed": measured[views.row % len(gauge.space.items) >= fixed],
    }
    counts = {name: np.bincount(rows, minlength=len(labels)) for name, rows in kinds.items()}
    return breadth_by(views, period), pl.DataFrame({"label": labels, **counts})
