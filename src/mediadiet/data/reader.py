"""From files and frames to a log."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from os import PathLike
from typing import Any, Literal, TypeVar

import polars as pl

from mediadiet.data.assembly import Assembly, check_memory, origin_of
from mediadiet.data.inputs import LogSource, TableSource
from mediadiet.data.joining import join, read_tables
from mediadiet.data.log import Log
from mediadiet.data.read.account import EARLY, EXCLUDED, LATE, SHORT, reasons_text
from mediadiet.data.read.checks import corrected, refuse_rounded_times
from mediadiet.data.read.cleaning import Reading, ReadingPlan
from mediadiet.data.read.roles import expected_of
from mediadiet.data.read.sites import are_sites
from mediadiet.data.read.sources import find_source
from mediadiet.data.read.survey import lengthen
from mediadiet.data.read.times import ABSOLUTE, LOCAL, localized
from mediadiet.data.selection import Selection
from mediadiet.data.side_table import read_items
from mediadiet.errors import InputError
from mediadiet.execution import progress
from mediadiet.settings.base import accepts, flag
from mediadiet.settings.log import SelectionSettings
from mediadiet.settings.reading import ReadingSettings

R = TypeVar("R")

AFTER_READING = ("outlet", "only_listed", "timezone")  # The settings that a `Log` can still take.


@accepts(ReadingSettings, SelectionSettings)
def read_log(
    source: LogSource,
    *,
    items: TableSource | None = None,
    users: TableSource | None = None,
    # Settings. scripts/sync_settings.py writes these from settings/.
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
) -> Log:
    """Read a log of who consumed what, and when.

    Columns that are not named are recognised by their names and values. Every row is kept, or counted under
    a reason in `dropped`.

    >>> views = pl.DataFrame({"userId": ["007", "7", None], "movieId": [1, 1, 2]})
    >>> read_log(views).summary["dropped"]
    {'no user': 1}

    Parameters:
        source: A path, a folder, a list of paths, a Polars or pandas frame, or a `Log`.
        items: A table that describes the items. It may be the log's own file.
        users: A table that describes the users. It may be the log's own file.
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
    settings, selection = ReadingSettings.pick(options), Selection.of(SelectionSettings.pick(options))
    if isinstance(source, Log):
        log = _with_settings(source, settings)
    else:
        log, plan, reading = read_source(source, settings, items)
        check_reading(plan, reading)
        users = plan.source.survey if users is None else users  # type: ignore[assignment]
    joined = selection.apply(join(log, *read_tables(log, items, users), settings))
    if len(joined) == 0 and joined.dropped:
        raise nothing_left(joined.dropped, log)
    return joined


def read_source(source: Any, settings: ReadingSettings, items: Any) -> tuple[Log, ReadingPlan, Reading]:
    """The log without its side tables, however many of its rows are broken."""

    def read(plan: ReadingPlan, reading: Reading) -> Assembly:
        check_memory(plan.source.name, plan.estimated_rows)
        assembly = Assembly(plan, plan.estimated_rows)
        with progress("Reading the log", plan.estimated_rows or None) as advance:
            for rows in ahead(rows for part in plan.source.parts for rows in plan.rows(part, reading)):
                assembly.add(rows)
                advance(len(rows))
        return assembly

    assembly, plan, reading = carry_out(source, settings, items, read)
    dropped = dict(sorted(reading.account.dropped.items()))
    return assembly.finish(dropped=dropped, origin=origin_of(plan, reading)), plan, reading


def carry_out(
    source: Any, settings: ReadingSettings, items: Any, read: Callable[[ReadingPlan, Reading], R]
) -> tuple[R, ReadingPlan, Reading]:
    """Plan the reading of a log, `read` it, and check the result. A reading found wrong is done again."""
    found = find_source(source, "the log", settings.encoding)

    def listed() -> pl.Series:
        return (
            pl.Series(dtype=pl.String) if items is None else read_items(items, encoding=settings.encoding).ids
        )

    if settings.wide:
        found = lengthen(found, settings, listed() if settings.only_listed and items is not None else None)
    plan = ReadingPlan.of(found, settings)
    refuse_rounded_times(plan)
    while True:
        plan.settle_times()
        result = read(plan, reading := Reading())
        if (better := corrected(plan, reading, lambda: are_sites(listed()))) is None:
            return result, plan, reading
        plan = better
        del result


def has_column(source: LogSource, name: str | int, settings: ReadingSettings) -> bool:
    """Whether a log can give this column as its `source_column`. Only the top of one file is read."""
    if isinstance(source, Log):
        return source.source is not None and str(name) in ("source", source.origin.columns.get("source"))
    tables = find_source(source, "the log", settings.encoding).tables(expected_of(settings, None))
    first = None if settings.wide else next(iter(tables), None)
    return first is not None and first.find(name) is not None


def check_reading(plan: ReadingPlan, reading: Reading) -> None:
    """Refuse a log that is empty, implausible, or too broken to trust."""
    if reading.refusal:
        raise InputError(reading.refusal)
    reading.account.check(plan.source.name, reading.kept)
    if not reading.kept:
        dropped = reading.account.dropped
        rows = f"no views in {reasons_text(dropped)}" if dropped else "no rows"
        raise InputError(f"{plan.source.name} is empty: it has {rows}. Check the export.")


def nothing_left(dropped: dict[str, int], log: Log) -> InputError:
    """The error for options that leave no row. `log` has some of the rows as they were read."""
    if dropped.keys() & {EARLY, LATE, EXCLUDED, SHORT}:
        return InputError(
            f"No row is left of {reasons_text(dropped)}. Check --since, --until, --exclude and --min-seconds."
        )
    pages = " If it lists pages, give --url-level url." if log.hosts is not None else ""
    return InputError(
        f"--only-listed leaves nothing: the items table lists none of the log's items, such as "
        f"{log.items[0]!r}. Check that both use the same ids.{pages}"
    )


def ahead(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Parse the next batch while this one is being worked on."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = thread.submit(next, batches, None)
            yield batch


def _with_settings(log: Log, settings: ReadingSettings) -> Log:
    """A log that has been read, under the settings that can still apply."""
    default, before = ReadingSettings().record(), log.origin.settings.record()
    changed = {
        name: value for name, value in settings.record().items() if value not in (default[name], before[name])
    }
    if late := sorted(changed.keys() - AFTER_READING):
        raise InputError(
            f"{flag(late[0])} applies when a log is read. Give it to read_log with the file or frame."
        )
    changed.pop("outlet", None)  # Recorded once the outlets are there.
    if not changed:
        return log
    log = _in_zone(log, changed["timezone"]) if "timezone" in changed else log
    return replace(log, origin=replace(log.origin, settings=replace(log.origin.settings, **changed)))


def _in_zone(log: Log, timezone: str) -> Log:
    """The log as if it had been read in this zone: times that had no offset keep what their clocks showed."""
    if log.time is None or LOCAL not in log.origin.time_kinds:
        return replace(log, timezone=timezone)
    if ABSOLUTE in log.origin.time_kinds or log.arrivals is not None:
        raise InputError("For this log, --timezone applies when it is read. Give it with the file or frame.")
    clocks = log.local_times(log.time).dt.replace_time_zone(None)
    return replace(log, time=localized(clocks, timezone).to_numpy(), timezone=timezone)
