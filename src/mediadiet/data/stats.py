"""The totals of a log and what to warn of. They add up over shards of users, and outlive the rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from mediadiet.data.read.account import EXCLUDED, LISTED_NAMES, Note, loss_notes, reasons_text
from mediadiet.data.read.cells import PLACEHOLDERS
from mediadiet.results import Result
from mediadiet.text import counted

if TYPE_CHECKING:
    from mediadiet.data.log import Log, Origin
    from mediadiet.data.side_table import SideTable

PLACEHOLDER_SHARE = 0.02  # Of the rows: enough for one false user to tie unrelated items together.


@dataclass(frozen=True, eq=False, repr=False)
class LogStats(Result):
    """What was read. `table` has the dropped rows by reason."""

    rows: int  # those kept
    dropped: Counter[str]
    users: int  # those with a row
    nonusers: pl.Series  # the sorted ids of the people who use nothing
    items: pl.Series  # sorted
    outlets: pl.Series | None
    span: tuple[int, int] | None  # the first and the last time, in microseconds since 1970
    placeholder_rows: Counter[tuple[str, str]]  # of each user or item with an id such as `NULL`
    rows_without_outlet: int
    listed_users: int  # those whom the users table describes
    timezone: str
    origin: Origin
    item_table: SideTable | None
    outlet_table: SideTable | None
    user_table: SideTable | None

    @classmethod
    def of(cls, log: Log) -> Self:
        """The totals of one shard."""
        placeholders = {
            (role, ids[at]): int((codes == at).sum())
            for role, codes, ids in (("user", log.user, log.users), ("item", log.item, log.items))
            for at in ids.str.to_lowercase().is_in(PLACEHOLDERS).arg_true()
        }
        people = pl.concat([log.users, log.nonusers])
        return cls(
            rows=len(log),
            dropped=Counter(log.dropped),
            users=len(log.users),
            nonusers=log.nonusers,
            items=log.items,
            outlets=log.outlets,
            span=None if log.time is None or not len(log) else (int(log.time.min()), int(log.time.max())),
            placeholder_rows=Counter(placeholders),
            rows_without_outlet=0 if log.outlet is None else int((log.outlet < 0).sum()),
            listed_users=0 if log.user_table is None else log.user_table.rows_of(people).count(),
            timezone=log.timezone,
            origin=log.origin,
            item_table=log.item_table,
            outlet_table=log.outlet_table,
            user_table=log.user_table,
        )

    def __add__(self, other: Self) -> Self:
        """The totals of two shards that share no user."""
        times = [*(self.span or ()), *(other.span or ())]
        return replace(
            self if self.rows else other,
            rows=self.rows + other.rows,
            dropped=self.dropped + other.dropped,
            users=self.users + other.users,
            nonusers=_union(self.nonusers, other.nonusers),
            items=_union(self.items, other.items),
            outlets=None if self.outlets is None else _union(self.outlets, other.outlets),
            span=(min(times), max(times)) if times else None,
            placeholder_rows=self.placeholder_rows + other.placeholder_rows,
            rows_without_outlet=self.rows_without_outlet + other.rows_without_outlet,
            listed_users=self.listed_users + other.listed_users,
        )

    @property
    def people(self) -> int:
        """The users, and the people who use nothing."""
        return self.users + len(self.nonusers)

    @property
    def table(self) -> pl.DataFrame:
        return pl.DataFrame(sorted(self.dropped.items()), {"reason": str, "rows": int}, orient="row")

    @property
    def summary(self) -> dict[str, Any]:
        first = last = None
        if self.span is not None:
            ends = pl.Series(np.array(self.span)).cast(pl.Datetime("us", "UTC"))
            first, last = (moment.isoformat() for moment in ends.dt.convert_time_zone(self.timezone))
        return {
            "rows": self.rows + self.dropped.total(),
            "kept": self.rows,
            "dropped": dict(sorted(self.dropped.items())),
            "users": self.people,
            **({"nonusers": len(self.nonusers)} if len(self.nonusers) else {}),
            "items": len(self.items),
            "first": first,
            "last": last,
        }

    @property
    def findings(self) -> list[str]:
        read = self.summary
        users, items = counted(self.people, "user"), counted(len(self.items), "item")
        span = f", from {read['first'][:10]} to {read['last'][:10]}" if self.span else ""
        idle = f" Of the users, {len(self.nonusers):,} had no visit." if len(self.nonusers) else ""
        dropped = [f"Left out: {reasons_text(self.dropped)}."] if self.dropped else []
        return [f"The log has {counted(self.rows, 'row')} by {users} on {items}{span}.{idle}", *dropped]

    @property
    def warnings(self) -> list[str]:
        notes = [*(note.public for note in self.origin.notes), *loss_notes("the log", self.dropped)]
        notes += [
            f"The {role} id {name!r} holds {rows / self.rows:.0%} of the rows and counts as one {role}. "
            f"If it stands for unknown {role}s, give {'--missing' if role == 'user' else '--exclude'} {name}."
            for (role, name), rows in sorted(self.placeholder_rows.items())
            if rows > max(1, PLACEHOLDER_SHARE * self.rows)
        ]
        notes += [note.public for note in self._table_notes]
        notes += filter(None, self._mismatches())
        if self.origin.selection.exclude and not self.dropped[EXCLUDED]:
            notes.append("--exclude names nothing that the log has. Check the spelling of its ids.")
        if self.rows_without_outlet:
            lost = counted(self.rows_without_outlet, "row")
            notes.append(f"The network leaves out {lost} without an outlet.")
        return list(dict.fromkeys(filter(None, notes)))

    @property
    def private_notes(self) -> list[str]:
        notes = list(
            dict.fromkeys(note.private for note in (*self.origin.notes, *self._table_notes) if note.private)
        )
        more = len(notes) - LISTED_NAMES
        return notes[:LISTED_NAMES] + [f"There are {more:,} more such remarks on files."] * (more > 0)

    @property
    def _table_notes(self) -> list[Note]:
        tables = self.item_table, self.outlet_table, self.user_table
        return [note for table in tables if table for note in table.notes]

    def table_of_outlets(self, pairs: pl.DataFrame) -> SideTable | None:
        """What the items table says of outlets: the values that their items share."""
        name = self.origin.columns.get("outlet") or str(self.origin.settings.outlet or "outlet")
        return self.item_table and self.item_table.regrouped(pairs["item"], pairs["outlet"], name)

    def _mismatches(self) -> Iterator[str]:
        sides = ("item", self.item_table, self.items), ("outlet", self.outlet_table, self.outlets)
        for noun, table, ids in sides:
            if table is not None and ids is not None:
                yield unlisted_text(table, noun, table.rows_of(ids).null_count())
                yield unused_text(table, noun, len(table.unused(ids)))
        if self.user_table is not None:
            yield unlisted_text(self.user_table, "user", self.people - self.listed_users)
            yield unused_text(self.user_table, "user", len(self.user_table.ids) - self.listed_users)


def unlisted_text(table: SideTable, noun: str, count: int) -> str:
    """Says that a side table lacks some of the log's ids; empty if it lacks none."""
    return f"The log has {counted(count, noun)} that {table.what} does not list." if count else ""


def unused_text(table: SideTable, noun: str, count: int) -> str:
    """Says that the log lacks some of a side table's ids; empty if it lacks none."""
    verb = "matches" if count == 1 else "match"
    return f"{counted(count, 'id')} in {table.what} {verb} no {noun} of the log." if count else ""


def _union(ids: pl.Series, more: pl.Series | None) -> pl.Series:
    return ids if more is None or ids.equals(more) else pl.concat([ids, more]).unique().sort()
