"""Settings of every function that takes a log: which rows count, and how a large log is held."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from mediadiet.errors import InputError
from mediadiet.settings.base import RunSettings, Settings, flag, setting
from mediadiet.settings.reading import ReadingSettings

PERIOD_LENGTHS = {"week": "1w", "month": "1mo", "year": "1y"}  # As Polars spells them.


@dataclass(frozen=True, kw_only=True)
class SelectionSettings(Settings):
    """Which rows count, for every question."""

    since: str | None = setting(None, "Leave out views before this date (YYYY-MM-DD) or time.", also="date")
    until: str | None = setting(
        None, "Leave out views after this date (YYYY-MM-DD), or from this time on.", also="date"
    )
    exclude: tuple[str, ...] | None = setting(
        None, "Items or outlets to leave out, or a file of them.", also="PathLike[str]"
    )
    min_seconds: float = setting(
        0.0, "Shortest view that counts; without durations, the gap to the next view.", low=0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        start, end = self.window()
        if start and end and start.replace(tzinfo=None) >= end.replace(tzinfo=None):
            raise InputError("--until comes before --since. Give the earlier date as --since.")

    def window(self) -> tuple[datetime | None, datetime | None]:
        """The first moment that counts, and the first that no longer does. A date counts to its end."""
        start = None if self.since is None else parse_moment(self.since, "since")
        end = None if self.until is None else parse_moment(self.until, "until")
        if end and self.until and ":" not in self.until and end.date() < date.max:
            end += timedelta(days=1)
        return start, end

    def record(self) -> dict[str, Any]:
        """An item may be excluded because it names a person, so the list itself is not recorded."""
        return super().record() | {"exclude": self.exclude and ["EXCLUDED"]}


@dataclass(frozen=True, kw_only=True)
class ShardSettings(RunSettings):
    """Large logs."""

    sample_rows: int = setting(
        5_000_000,
        "Past this many rows, communities and vectors are learned from a random sample of users.",
        low=1000,
    )
    scratch: str | None = setting(
        None, "Folder for shards, which all workers share.", recorded=False, also="PathLike[str]"
    )
    shards: int | None = setting(
        None,
        "Split the log into up to this many shards of users, and hold few at a time.",
        low=1,
        high=100_000,
        recorded=False,
    )


@dataclass(frozen=True, kw_only=True)
class WeightSettings(Settings):
    """How much each user counts."""

    survey_weight: str | None = setting(None, "Column of the users table that holds survey weights.")


@dataclass(frozen=True, kw_only=True)
class PeriodSettings(Settings):
    """Figures period by period."""

    every: str | None = setting(
        None, "Also measure selectivity and diets in each period.", choices=(*PERIOD_LENGTHS,)
    )


LOG_SETTINGS: tuple[type[Settings], ...] = (ReadingSettings, SelectionSettings, ShardSettings)


def parse_moment(text: str, name: str) -> datetime:
    """The value of the setting `name` as a time. Without an offset it is in the log's zone."""
    try:
        return datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError(
            f"{flag(name)} needs a date written as YYYY-MM-DD, with or without a time, not {text!r}."
        ) from None
