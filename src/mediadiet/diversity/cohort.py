"""Who is measured: the rules on users, and how many each of them removes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from mediadiet.arrays import Bools, Ints
from mediadiet.data.log import Log
from mediadiet.errors import InputError, TooLittleData
from mediadiet.settings.diversity import DiversitySettings
from mediadiet.text import counted

MIN_USERS = 2  # A paired test needs a spread.
JOINING_COLUMNS = ("joined", "joined_at", "join_date", "joining_date", "registered", "signup_date")


@dataclass(frozen=True)
class Attrition:
    """Each rule in turn: its name, its mend and the users left after it. Those of shards add up."""

    steps: tuple[tuple[str, str, int], ...]

    def after(self, rule: str, mend: str, left: int) -> Self:
        """With one more rule applied."""
        return type(self)((*self.steps, (rule, mend, int(left))))

    def __add__(self, other: Self) -> Self:
        pairs = zip(self.steps, other.steps, strict=True)
        return type(self)(tuple((rule, mend, left + more[2]) for (rule, mend, left), more in pairs))

    @property
    def left(self) -> int:
        return self.steps[-1][2]

    @property
    def table(self) -> pl.DataFrame:
        rules, _, left = zip(*self.steps, strict=True)
        return pl.DataFrame({"rule": rules, "removed": -np.diff(left, prepend=left[0]), "users": left})

    def require_users(self) -> None:
        """Raise TooLittleData, naming the rule that removed the most, if too few users are left."""
        if self.left < MIN_USERS:
            removed = self.table["removed"].to_numpy()
            rule, mend, _ = self.steps[removed.argmax()]
            raise TooLittleData(
                f"Too few users to measure a change in diversity: {self.left} of {self.steps[0][2]:,} are "
                f'left. The rule "{rule}" removed the most ({removed.max():,}). {mend}'
            )


@dataclass(frozen=True, eq=False)
class Cohort:
    """The users of a timed log who pass the rules. The others still make up the offer."""

    chosen: Bools  # of each user
    settled: Bools  # of each row: false on its user's joining day, if that is left out
    attrition: Attrition

    @classmethod
    def of(cls, log: Log, settings: DiversitySettings) -> Self:
        assert log.time is not None
        everyone = len(log.users if log.arrivals is None else log.arrivals)
        attrition = Attrition((("In the log", "", everyone),))
        if log.arrivals is not None:
            seconds = log.origin.selection.min_seconds
            rule = (
                f"A view of at least {counted(seconds, 'second')}"
                if seconds
                else "A view that was not left out"
            )
            attrition = attrition.after(rule, "Lower --min-seconds, or widen the period.", len(log.users))
        needs_joining = settings.cohort or settings.drop_joining_day or settings.joined
        joined = _joining_days(log, settings) if needs_joining else np.zeros(len(log.users), np.int32)
        chosen = np.ones(len(log.users), bool)
        for rule, mend, passes in _rules(log, log.time, joined, settings):
            chosen &= passes
            attrition = attrition.after(rule, mend, chosen.sum())
        settled = (
            log.days(log.time) > joined[log.user] if settings.drop_joining_day else np.ones(len(log), bool)
        )
        return cls(chosen, settled, attrition)


def _rules(log: Log, time: Ints, joined: Ints, settings: DiversitySettings) -> list[tuple[str, str, Bools]]:
    """Each rule that is in force, its mend, and the users who pass it."""
    time = time.view(np.int64)  # Once unpickled, an array's type keeps `at` from its fast path.
    first, last = np.full(len(log.users), time.max()), np.full(len(log.users), time.min())
    np.minimum.at(first, log.user, time)
    np.maximum.at(last, log.user, time)
    rules = []
    if settings.cohort:
        within = [(start <= joined) & (joined <= end) for start, end in settings.cohort_days()]
        rules.append(("Joined with the cohort", "Widen --cohort.", np.any(within, axis=0)))
    if settings.min_days > 1:
        days = np.bincount(pl.DataFrame({"user": log.user, "day": log.days(time)}).unique()["user"])
        rules.append(
            (f"Active on {settings.min_days:,} days", "Lower --min-days.", days >= settings.min_days)
        )
    if (since := settings.first_active_day()) is not None:
        rule = f"Active since {settings.active_since}"
        rules.append((rule, "Give an earlier --active-since.", log.days(last) >= since))
    return [*rules, ("Views at more than one time", "Use a longer log, or finer times.", last > first)]


def _joining_days(log: Log, settings: DiversitySettings) -> Ints:
    """For the users of `log`, the day in the users table, or else that of their first view of any length."""
    first = log.days(log.first_times())
    table = log.user_table
    if table is None and settings.joined:
        raise InputError("--joined names a column of the users table. Give that table with --users.")
    if table is not None and (column := settings.joined or next(filter(table.has, JOINING_COLUMNS), None)):
        listed = table.times(column, log.users, log.timezone).dt.date().to_physical()
        first = listed.fill_null(pl.Series(first)).to_numpy()
    return first
