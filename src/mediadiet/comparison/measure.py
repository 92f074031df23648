"""Did something make a difference? Groups, an experiment, before and after, or sources."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from os import PathLike
from typing import Any, Literal

import numpy as np
import polars as pl

from mediadiet.arrays import Ints
from mediadiet.communities.evidence.fixed import FixedCommunities
from mediadiet.comparison.design import MIN_GROUP, Design, Plan, make_plan
from mediadiet.comparison.differences import Differences, OfferPart
from mediadiet.comparison.evidence import Evidence
from mediadiet.comparison.instruments import SLANTS, Instruments, Measure, Readings
from mediadiet.comparison.periods import measure_periods
from mediadiet.comparison.result import Contrast
from mediadiet.data.inputs import LogSource, TableSource
from mediadiet.data.log import Log
from mediadiet.data.reader import has_column
from mediadiet.data.shards import Shards, open_log
from mediadiet.diversity.offer import Offer
from mediadiet.diversity.sameness import DailyViews
from mediadiet.diversity.space import choose_space
from mediadiet.diversity.views import Views, lacks_sittings
from mediadiet.embedding.vectors import Vectors, as_vectors
from mediadiet.errors import InputError, TooLittleData
from mediadiet.execution import progress, serial_algebra
from mediadiet.inference.weights import survey_weights
from mediadiet.network.network import Network
from mediadiet.settings.base import accepts
from mediadiet.settings.comparison import ComparisonSettings, MeasureSettings
from mediadiet.settings.log import LOG_SETTINGS
from mediadiet.settings.reading import ReadingSettings
from mediadiet.slant.sample import Sample
from mediadiet.slant.scales import Ruler
from mediadiet.slant.usage import Unit, available_units
from mediadiet.text import printable


@accepts(ComparisonSettings, MeasureSettings, *LOG_SETTINGS)
@serial_algebra()
def compare(
    log: LogSource | Shards,
    *,
    items: TableSource | None = None,
    users: TableSource | None = None,
    vectors: Vectors | TableSource | None = None,
    # Settings. scripts/sync_settings.py writes these from settings/.
    by: str | None = None,
    control: str | int | None = None,
    at: str | date | None = None,
    randomized: bool = False,
    measures: Literal["breadth", "sameness", "selectivity", "slant", "extremity"]
    | Sequence[Literal["breadth", "sameness", "selectivity", "slant", "extremity"]]
    | None = None,
    category: str | None = None,
    unit: Literal["visits", "time", "days", "people"] = "visits",
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | object | None = None,
    survey_weight: str | None = None,
    slant: str | None = None,
    position: str | None = None,
    order: str | Sequence[str] | None = None,
    slant_from: Literal["list", "audience", "axis"] | None = None,
    centre: float | None = None,
    min_reach: int | None = None,
    weights: Literal["people", "visits"] = "people",
    max_outlets: int = 2000,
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
) -> Contrast:
    """Compare groups of people, the arms of an experiment, the times before and after a date, or sources.

    >>> import mediadiet as md
    >>> history = md.simulate_history(people=100, catalogue=120, genres=4, rho=0.7, rho_end=0.2)
    >>> contrast = compare(history.log, at="2025-03-25", category="genre", measures="breadth")
    >>> contrast.table.select("group", "measure", "verdict").rows()
    [('after', 'breadth', 'lower')]

    Parameters:
        log: A `Log`, or anything that `read_log` takes.
        items: A table of items or outlets, with their titles and the columns that settings name.
        users: A table of people, with the columns that settings name.
        vectors: How alike items are: a `Vectors`, a file or a frame. Without it or `category`, they are
            learned from the log.
        by: Column of the users table whose groups to compare, or of the log whose sources to compare.
        control: The group or source to compare with; by default one named control, or else the first by name.
        at: Date (YYYY-MM-DD) or time of a launch or an event. Without --by, compare before and after.
        randomized: The groups were assigned at random, so a difference is their effect.
        measures: The measures to compare; by default all that the data allows.
        category: Column of the items table with categories to use in place of vectors; | separates several.
        unit: What segregation and slant add up: visits, time spent, days with a visit, or each person once.
        seed: Seed of every random choice.
        jobs: Cores to use; all by default.
        scheduler: Address of a Dask scheduler to run on (in Python, also a client).
        survey_weight: Column of the users table that holds survey weights.
        slant: Column of the items table that holds outlets' slant, low for left.
        position: Column of the users table that holds people's own positions, low for left, or their parties.
        order: The words in the column of --slant or --position from left to right, to be spaced evenly.
        slant_from: Source of outlets' slant; by default the list if given, or else the audience, or else the
            axis.
        centre: The list's neutral score; by default 0, or mid-range if no score lies on one side of 0.
        min_reach: Fewest users that an outlet needs; by default 5, or 1% of users where that is less.
        weights: Edge weights: shared people, or products of visit counts.
        max_outlets: The network keeps at most this many outlets, by reach.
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
    settings, measuring = ComparisonSettings.pick(options), MeasureSettings.pick(options)
    if not settings.asked:
        raise InputError("There is nothing to compare. Give a column with --by, a date with --at, or both.")
    with open_log(log, items, users, with_column(log, options)) as opened:
        _check_column(opened, settings.by)
        plan, census = make_plan(opened, settings)
        sample = opened.sample
        label = plan.label_of(sample)
        instruments, skipped = _learn(opened, plan, label, settings, measuring, vectors)
        daily = instruments.daily_views(sample, label)
        readings = Readings.of(opened.each(_measure_shard, plan, instruments, daily, label="Comparing"))
    differences = Differences.of(plan, instruments, readings)
    if not differences.rows:
        raise TooLittleData(_too_few(plan))
    with progress("Following the groups over time"):
        charted = replace(instruments, measures=tuple(differences.measures), offer=None)
        periods, days = measure_periods(plan, charted, sample)
    offer = OfferPart.of(readings) if instruments.offer and Measure.BREADTH in charted.measures else None
    evidence = Evidence(
        plan=plan,
        census=census,
        instruments=instruments,
        readings=readings,
        differences=differences,
        offer=offer,
        periods=periods,
        period_days=days,
        skipped=skipped,
        users=opened.stats.users,
        sampled_users=len(sample.users) if opened.sampled else None,
        settings=settings,
        measuring=measuring,
    )
    return Contrast(evidence, opened.stats)


def with_column(log: LogSource | Shards | Network, options: Mapping[str, Any]) -> Mapping[str, Any]:
    """`options`, such that reading the log keeps its column `by`, if it has one."""
    by = ComparisonSettings.pick(options).by
    if (
        by is None
        or isinstance(log, Log | Shards | Network)
        or not has_column(log, by, ReadingSettings.pick(options))
    ):
        return options
    return {**options, "source_column": by}


def _check_column(shards: Shards, by: str | None) -> None:
    table = shards.stats.user_table
    if (
        by is None
        or (table is not None and table.has(by))
        or has_column(shards.sample, by, ReadingSettings())
    ):
        return
    users = (
        "If it is a column of the users table, give that table with --users."
        if table is None
        else f"Nor has the users table, whose columns are: {printable(', '.join(table.columns))}."
    )
    raise InputError(
        f"--by {printable(by)}: the log has no such column. {users} In Python, read_log keeps a further "
        "column of the log only if source_column names it."
    )


def _learn(
    shards: Shards,
    plan: Plan,
    label: Ints,
    settings: ComparisonSettings,
    measuring: MeasureSettings,
    vectors: Vectors | TableSource | None,
) -> tuple[Instruments, dict[Measure, str]]:
    """The instruments for the measures asked for, and the reason for each that the log cannot give."""
    sample = shards.sample
    usual = [measure for measure in Measure if measuring.asks_for_slant or measure not in SLANTS]
    wanted = [each for each in Measure if each in (settings.measures or usual)]
    survey_weights(sample, measuring.survey_weight)  # A slip here must not wait until the work is done.
    learned = Instruments((), measuring.survey_weight)
    skipped: dict[Measure, str] = {}
    if slants := [each for each in wanted if each in SLANTS]:
        try:
            outlets = Sample.of(sample, measuring)
            unit = available_units(outlets.log, Unit(measuring.unit))[0]
            ruler = Ruler(outlets.scale(), 0.0, unit, by_sitting=sample.time is not None)
            learned = replace(learned, ruler=ruler)
        except TooLittleData as lack:
            skipped |= dict.fromkeys(slants, str(lack))
    if Measure.BREADTH in wanted:
        given = as_vectors(vectors, measuring.category)
        treatment = np.minimum(label, len(plan.groups))  # Before a launch, all groups are treated alike.
        space = choose_space(shards, given, measuring.category, measuring, treatment)
        runs = lacks_sittings(sample)
        offer = Offer.of(Views.of(space, sample, runs=runs)) if plan.design is Design.BEFORE_AFTER else None
        learned = replace(learned, space=space, runs=runs, offer=offer)
    if Measure.SELECTIVITY in wanted:
        try:
            learned = replace(learned, communities=_communities(sample, measuring))
        except TooLittleData as lack:
            skipped[Measure.SELECTIVITY] = str(lack)
    measures = tuple(each for each in wanted if each not in skipped)
    if not measures:
        raise TooLittleData(" ".join(dict.fromkeys(skipped.values())))
    return replace(learned, measures=measures), skipped


def _communities(sample: Log, settings: MeasureSettings) -> FixedCommunities:
    with progress("Finding communities for the comparison"):
        communities = FixedCommunities.learn(sample, settings)
    if not (communities.structure and communities.scale):
        raise TooLittleData("The log shows no communities of outlets that people could keep to.")
    return communities


def _measure_shard(plan: Plan, instruments: Instruments, daily: DailyViews | None, log: Log) -> pl.DataFrame:
    return instruments.measure(log, plan.label_of(log), daily)


def _too_few(plan: Plan) -> str:
    who = {
        Design.GROUPS: "in the control and in another group",
        Design.EXPERIMENT: "in the control and in another group, with views from --at on",
        Design.BEFORE_AFTER: "with views both before --at and after it",
        Design.SOURCES: "with views from the control and from another source",
    }
    return (
        f"A comparison needs at least {MIN_GROUP} people who can be measured {who[plan.design]}, and no "
        "measure has that many. Breadth needs two sittings of a person, and sameness two people on one day."
    )
