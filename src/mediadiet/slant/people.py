"""Who is counted, with their survey weights, groups and own positions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from mediadiet.arrays import Bools, Floats, Ints, positions, sum_by
from mediadiet.data.log import Log
from mediadiet.data.side_table import SideTable
from mediadiet.errors import InputError
from mediadiet.inference.student import effective_size
from mediadiet.inference.weights import survey_weights, weigh_nonusers
from mediadiet.settings.base import MIN_NAMED_REACH, flag
from mediadiet.text import counted, printable

COMPARED = 8  # The largest groups are compared pair by pair; more pairs than their 28 are past reading.


def users_table(table: SideTable | None, setting: str) -> SideTable:
    """The table that a setting needs."""
    if table is None:
        raise InputError(f"{flag(setting)} names a column of the users table. Give that table with --users.")
    return table


@dataclass(frozen=True, eq=False)
class UserGroups:
    """People's groups, in sorted order. Under five people are no group: they could be recognised."""

    column: str
    names: list[str]
    member: Ints  # each person's group, or the number of groups for none
    in_small_groups: int = 0

    @classmethod
    def of(cls, values: pl.Series, weight: Floats) -> Self:
        """From a value for each person. People of weight 0 belong to none."""
        values = values.set(pl.Series(weight == 0), None)
        sizes = values.drop_nulls().rename("name").value_counts().sort("name")
        people = values.count()
        large = sizes.filter(pl.col("count") >= MIN_NAMED_REACH)
        if len(large) < 2 or 2 * len(sizes) > people + 1:
            raise InputError(
                f"Groups need a column that many people share each value of, but {printable(values.name)!r} "
                f"has {counted(len(sizes), 'value')} among {counted(people, 'user')}. Name one with two "
                f"groups or more of at least {MIN_NAMED_REACH} people each."
            )
        member = positions(values, large["name"])
        member = np.where(member < 0, len(large), member)
        return cls(values.name, large["name"].to_list(), member, people - int(large["count"].sum()))

    @classmethod
    def none(cls, people: int) -> Self:
        return cls("", [], np.zeros(people, np.int64))

    def __len__(self) -> int:
        return len(self.names)

    @property
    def labels(self) -> pl.Series:
        """Each person's group by name, or null."""
        return pl.Series("group", [*self.names, None], pl.String).gather(self.member)

    def among(self, measured: Bools) -> Self:
        """The groups with five measured people or more, provided that there are two such groups."""
        large = self.totals(measured.astype(float)) >= MIN_NAMED_REACH
        large &= large.sum() > 1
        names = [name for name, kept in zip(self.names, large, strict=True) if kept]
        number = np.full(len(self) + 1, len(names))
        number[np.flatnonzero(large)] = np.arange(len(names))
        dropped = int(self.totals(measured.astype(float))[~large].sum())
        return type(self)(self.column, names, number[self.member], self.in_small_groups + dropped)

    def at(self, known: "Population", others: "Population") -> Self:
        """These groups of the known people, for some of them in another order."""
        return replace(self, member=np.append(self.member, len(self))[positions(others.ids, known.ids)])

    def totals(self, values: Floats) -> Floats:
        """The sum over each group's people."""
        return sum_by(self.member, values, len(self) + 1)[:-1]

    def compared(self, weight: Floats) -> list[int]:
        """The largest groups among people of positive weight, in their own order."""
        size = self.totals((weight > 0).astype(float))
        return sorted(int(group) for group in np.argsort(-size, kind="stable")[:COMPARED] if size[group])

    def shuffled(self, weight: Floats, rng: np.random.Generator) -> Ints:
        """`member`, with the groups dealt afresh among the members of positive weight."""
        member, chosen = self.member.copy(), (weight > 0) & (self.member < len(self))
        member[chosen] = rng.permutation(member[chosen])
        return member


def freedom(weight: Floats, halves: int) -> float:
    """The degrees of freedom of an error that comes from so many halves of these people."""
    size = effective_size(weight) if weight.any() else 0
    return min(size, halves) - 1 if size > 1 else np.nan


def user_weights(log: Log, column: str | None) -> Floats:
    """The survey weight of each user, or else 1."""
    weight = survey_weights(log, column)
    return np.ones(len(log.users)) if weight is None else weight


@dataclass(frozen=True, eq=False)
class Population:
    """A log's users in its order, then those who used nothing, and anyone else whom the users table lists."""

    ids: pl.Series
    logged: int  # how many have rows in the log
    weight: Floats
    table: SideTable | None

    @classmethod
    def of(
        cls,
        users: pl.Series,
        weight: Floats,
        nonusers: pl.Series,
        table: SideTable | None,
        column: str | None,
    ) -> Self:
        """The users have `weight`, and the others have theirs in `column` of the table."""
        if not weight.any():
            raise InputError(f"Every user of the log has a {column!r} of 0. Give some of them a weight.")
        others, their_weight = weigh_nonusers(users, nonusers, table, column)
        return cls(
            pl.concat([users.rename("user"), others]), len(users), np.append(weight, their_weight), table
        )

    @classmethod
    def in_log(cls, log: Log, column: str | None) -> Self:
        return cls.of(log.users, user_weights(log, column), log.nonusers, log.user_table, column)

    def __len__(self) -> int:
        return len(self.ids)

    def groups(self, column: str) -> UserGroups:
        return UserGroups.of(users_table(self.table, "group").column(column, self.ids), self.weight)
