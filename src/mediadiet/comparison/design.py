"""What is compared with what: the design that `by` and `at` make, and each row's place in it."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

import numpy as np
import polars as pl

from mediadiet.arrays import Bools, Ints, positions
from mediadiet.data.log import MICROSECONDS_A_DAY, Log
from mediadiet.data.shards import Shards
from mediadiet.errors import InputError, TooLittleData
from mediadiet.settings.base import MIN_NAMED_REACH
from mediadiet.settings.comparison import ComparisonSettings
from mediadiet.settings.log import parse_moment
from mediadiet.text import counted, printable

MIN_GROUP = MIN_NAMED_REACH  # With fewer people, a group's name or figures might be one person's.
MAX_GROUPS = 100  # A column with more values is an id or a quantity.
SHOWN_NAMES = 10
USUAL_CONTROLS = ("control", "ctrl", "holdout", "baseline", "placebo")


class Design(StrEnum):
    GROUPS = "groups"
    EXPERIMENT = "experiment"
    BEFORE_AFTER = "before and after"
    SOURCES = "sources"

    @property
    def paired(self) -> bool:
        """Whether the same people are on both sides."""
        return self in (Design.BEFORE_AFTER, Design.SOURCES)


@dataclass(frozen=True, eq=False)
class Census:
    """Who is in which group, before anyone is measured."""

    sizes: pl.DataFrame  # by `group`: its `users` in the log, and those `listed` for it in the users table
    users_without: int = 0  # They have no group.
    rows_without: int = 0  # They have no source.
    users_in_several: int = 0

    @classmethod
    def of(cls, shards: Shards, column: str, *, in_log: bool) -> Self:
        """Count the groups of a column of the log, or else of the users table."""
        parts = shards.map(_count, column, in_log, label="Counting groups")
        sizes = pl.concat(part.sizes for part in parts).group_by("group").sum()
        listed = sizes.select("group", listed=None)
        if not in_log and (table := shards.stats.user_table) is not None:
            listed = _sizes(table.column(column, table.ids)).rename({"users": "listed"})
        sizes = sizes.join(listed, "group", "full", coalesce=True).sort("group")
        return cls(
            sizes.with_columns(pl.col("users").fill_null(0), pl.col("listed").cast(pl.Int64)),
            sum(part.users_without for part in parts),
            sum(part.rows_without for part in parts),
            sum(part.users_in_several for part in parts),
        )

    @property
    def nameable(self) -> pl.DataFrame:
        """The groups that a result may name."""
        return self.sizes.filter(pl.max_horizontal("users", "listed") >= MIN_GROUP)

    @property
    def unnameable(self) -> pl.DataFrame:
        return self.sizes.filter(pl.max_horizontal("users", "listed") < MIN_GROUP)


@dataclass(frozen=True, eq=False)
class Plan:
    """The design, and its groups with the control first. Sources, and before and after, count as groups."""

    design: Design
    groups: list[str]
    column: str | None = None
    in_log: bool = False  # whether the column is the log's, not the users table's
    launch: int | None = None  # in the log's time

    def group_of(self, log: Log) -> Ints:
        """The group of each row, or -1. A paired design keeps only people who have the control and more."""
        if self.column is None:
            group = (~self._earlier(log)).astype(np.int32)
        elif self.design is Design.SOURCES:
            assert log.source is not None and log.sources is not None
            group = np.append(positions(log.sources, pl.Series(self.groups)), -1)[log.source]
        else:
            names = _groups_of_users(log, self.column, self.in_log)
            return positions(names, pl.Series(self.groups))[log.user]
        control, other = (np.bincount(log.user, rows, len(log.users)) > 0 for rows in (group == 0, group > 0))
        return np.where((control & other)[log.user], group, -1)

    def label_of(self, log: Log) -> Ints:
        """Like `group_of`, but an experiment's rows before the launch are numbered on from the last group."""
        group = self.group_of(log)
        if self.design is not Design.EXPERIMENT:
            return group
        return np.where((group >= 0) & self._earlier(log), group + len(self.groups), group)

    def _earlier(self, log: Log) -> Bools:
        assert log.time is not None and self.launch is not None
        return log.time < self.launch


def make_plan(shards: Shards, settings: ComparisonSettings) -> tuple[Plan, Census]:
    """Choose the design, and refuse what the log cannot answer before anything is learned."""
    launch = None if settings.at is None else _launch(shards, settings.at, grouped=settings.by is not None)
    if settings.by is None:
        sizes = pl.DataFrame({"group": ["before", "after"], "users": shards.stats.users, "listed": None})
        census = Census(sizes.cast({"users": pl.Int64, "listed": pl.Int64}))
        return Plan(Design.BEFORE_AFTER, ["before", "after"], launch=launch), census

    table = shards.stats.user_table
    in_log = table is None or not table.has(settings.by)
    census = Census.of(shards, settings.by, in_log=in_log)
    design = Design.GROUPS if launch is None else Design.EXPERIMENT
    if census.users_in_several >= MIN_GROUP:
        design = Design.SOURCES
        if launch is not None:
            raise InputError(
                f"--at needs groups of people, but {counted(census.users_in_several, 'user')} have several "
                f"values of {settings.by!r} in the log. To compare these as sources from that date on, use "
                "--since. For an experiment, give each person's arm in a table with --users."
            )
    elif in_log:  # A column that hardly ever changes within a person holds groups of people.
        census = replace(census, rows_without=0)
    return Plan(design, _order_groups(census, settings), settings.by, in_log, launch), census


def _launch(shards: Shards, at: str, *, grouped: bool) -> int:
    stats = shards.stats
    if stats.span is None:
        raise InputError("--at needs a log with times. Name their column with --time.")
    launch, (first, last) = shards.sample.instant(parse_moment(at, "at")), stats.span
    # An experiment's log may start at its launch, and then its first view comes a little later.
    earliest = first - MICROSECONDS_A_DAY if grouped else first + 1
    if not earliest <= launch <= last:
        read, selection = stats.summary, stats.origin.selection
        rows = "the rows within --since and --until" if selection.since or selection.until else "the log"
        mend = ", or leave --at out to compare the groups over all of it" if grouped else ""
        raise InputError(
            f"--at {at} leaves no views {'after' if launch > last else 'before'} it: it lies outside {rows}, "
            f"from {read['first'][:10]} to {read['last'][:10]}. Give a date within that time{mend}."
        )
    return launch


def _order_groups(census: Census, settings: ComparisonSettings) -> list[str]:
    large = census.sizes.filter(pl.col("users") >= MIN_GROUP)["group"].to_list()
    by, named = printable(str(settings.by)), census.nameable["group"].to_list()
    if len(large) > MAX_GROUPS:
        raise InputError(
            f"--by {by} gives {len(large):,} groups; the limit is {MAX_GROUPS}. Use a coarser column."
        )
    control = _control(census.sizes["group"].to_list(), settings.control)
    if control is None and settings.control is not None:
        raise InputError(
            f"--control {printable(settings.control)} is no value of {by!r}. Choose from: {listing(named)}."
        )
    if control is not None and control not in large:
        users = census.sizes.filter(group=control)["users"][0]
        lack = f"has only {counted(users, 'user')} in" if users else "is missing from"
        raise TooLittleData(
            f"The control group {control!r} {lack} the log, and needs {MIN_GROUP}. Check that the ids in the "
            "users table are the log's, or name another group with --control."
        )
    if len(large) < 2:
        absent = census.nameable.filter(users=0)["group"].to_list()
        raise TooLittleData(
            f"--by {by} needs two groups of at least {MIN_GROUP} users in the log. It gives {len(large)}, "
            f"and {census.sizes.height - len(large):,} too small to measure"
            + (f" ({listing(absent)} missing from the log)" if absent else "")
            + ". Check that the ids in the users table are the log's, or choose another column."
        )
    return sorted(large, key=lambda name: name != (control or large[0]))


def _control(names: list[str], wanted: str | None) -> str | None:
    """The group of that name in any case or, if none is asked for, one with a name that controls have."""
    if wanted in names:
        return wanted
    folded = {name.casefold(): name for name in reversed(names)}
    candidates = USUAL_CONTROLS if wanted is None else (wanted.strip().casefold(),)
    return next((folded[name] for name in candidates if name in folded), None)


def listing(names: list[str]) -> str:
    """The first few of some groups' names."""
    more = f" and {len(names) - SHOWN_NAMES:,} more" if len(names) > SHOWN_NAMES else ""
    return ", ".join(map(repr, names[:SHOWN_NAMES])) + more


def _count(column: str, in_log: bool, log: Log) -> Census:
    if not in_log:
        names = _groups_of_users(log, column, in_log)
        return Census(_sizes(names), names.null_count())
    assert log.source is not None
    pairs = _sources_of_users(log)
    sources = np.bincount(pairs["user"].to_numpy(), minlength=len(log.users))
    without = int((sources == 0).sum()), int((log.source < 0).sum())
    return Census(_sizes(pairs["group"]), *without, int((sources > 1).sum()))


def _sizes(names: pl.Series) -> pl.DataFrame:
    return names.drop_nulls().rename("group").value_counts(name="users").cast({"users": pl.Int64})


def _sources_of_users(log: Log) -> pl.DataFrame:
    assert log.source is not None and log.sources is not None
    pairs = pl.DataFrame({"user": log.user, "source": log.source}).filter(pl.col("source") >= 0).unique()
    return pairs.select("user", log.sources.gather(pairs["source"]).alias("group"))


def _groups_of_users(log: Log, column: str, in_log: bool) -> pl.Series:
    """Each user's group; null for one who has none, or several."""
    if not in_log:
        assert log.user_table is not None
        return log.user_table.column(column, log.users)
    pairs = _sources_of_users(log).filter(pl.col("user").is_unique())
    users = pl.int_range(len(log.users), dtype=pl.Int32, eager=True)
    return users.replace_strict(pairs["user"], pairs["group"], default=None, return_dtype=pl.String)
