"""How partisan are people's diets, and who lives in an echo chamber?"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from os import PathLike
from typing import Literal

import numpy as np
import polars as pl

from mediadiet.arrays import Floats, Ints
from mediadiet.data.inputs import LogSource, TableSource
from mediadiet.data.log import Log
from mediadiet.data.shards import Shards, open_log
from mediadiet.errors import InputError, TooLittleData
from mediadiet.execution import progress, serial_algebra
from mediadiet.inference.halves import count_halves, spread
from mediadiet.settings.base import accepts
from mediadiet.settings.log import LOG_SETTINGS
from mediadiet.settings.slant import SlantSettings
from mediadiet.slant.agreement import agreements, alphabetical_lean, outlet_labels
from mediadiet.slant.diets import DietSlants
from mediadiet.slant.figures import Panel, PanelMeans
from mediadiet.slant.outlets import outlet_table
from mediadiet.slant.people import Population, UserGroups, user_weights
from mediadiet.slant.result import Slant
from mediadiet.slant.robustness import robustness_table
from mediadiet.slant.sample import Sample
from mediadiet.slant.scales import AudienceScale, AxisScale, Ruler, Scale
from mediadiet.slant.segregation import Segregation
from mediadiet.slant.usage import Unit, Usage, available_units, has_sittings

NEUTRAL_PART = 0.2  # Of the way from the centre to the end: the middle one of five equal bands takes no side.


@accepts(SlantSettings, *LOG_SETTINGS)
@serial_algebra()
def measure_slant(
    log: LogSource | Shards,
    *,
    items: TableSource | None = None,
    users: TableSource | None = None,
    # Settings. scripts/sync_settings.py writes these from settings/.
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
    unit: Literal["visits", "time", "days", "people"] = "visits",
    group: str | None = None,
    neutral: float | None = None,
    echo_shares: float | Sequence[float] = (0.75, 0.5, 0.9),
    label: str | None = None,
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
) -> Slant:
    """Measure the slant of outlets and of people's diets, echo chambers, and how groups of people differ.

    >>> import polars as pl
    >>> views = pl.DataFrame({"user": ["ann", "ann", "ann", "ann", "bo"], "item": list("aaabb")})
    >>> scores = pl.DataFrame({"item": ["a", "b"], "score": [-1.0, 0.6]})
    >>> measure_slant(views, items=scores, slant="score").table["slant"].round(2).to_list()
    [-0.6, 0.6]

    Parameters:
        log: A `Log`, or anything that `read_log` takes.
        items: A table of items or outlets, with their titles and the columns that settings name.
        users: A table of people, with the columns of `group`, `position` and `survey_weight`. Everyone in it
            counts as a person who could have used the outlets.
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
        min_reach: Fewest users that an outlet needs.
        unit: What segregation and slant add up: visits, time spent, days with a visit, or each person once.
        group: Column of the users table that holds groups of people, to measure their segregation.
        neutral: Outlets within this distance of the centre take no side; by default a fifth of the way to the
            end.
        echo_shares: Shares of a diet from one side that make an echo chamber. The answer quotes the first.
        label: Column of the items table that holds known groups of outlets.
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
    settings = SlantSettings.pick(options)
    with open_log(log, items, users, options) as opened:
        with progress("Placing outlets"):
            sample = Sample.of(opened.sample, settings)
            groups = _groups(sample, sample.people, settings)
            labels = None if settings.label is None else outlet_labels(sample, settings.label)
            sample = replace(sample, lean=alphabetical_lean(sample, groups, labels))
            units, scale = available_units(sample.log, Unit(settings.unit)), sample.scale()
            middle = _neutral(scale, sample.log, settings)
            ruler = Ruler(scale, middle, units[0], has_sittings(sample.log))
            agreed = agreements(sample, groups if settings.group else None, labels)
        usage = ruler.usage(sample.log)
        sampled = panel = _panel(sample, sample.people, ruler.diets(sample.log, usage), groups, settings)
        everyone = sample.people
        kept: Ints = np.arange(len(everyone))
        if opened.sampled:
            everyone, panel = _measure_everyone(opened, sample, ruler, settings)
            kept, some = _thinned(sample.people, everyone)
            groups = panel.groups.at(everyone, some)
            diets = DietSlants.joined([sampled.diets], kept)
            sampled = replace(_panel(sample, some, diets, groups, settings), groups=groups)
        stats = opened.stats

    if panel.measured.sum() < 2:
        raise TooLittleData(f"Slant needs two people with {units[0]} at outlets that have a score.")
    reversed_ = scale is not sample.audience and panel.covariance(panel.weight) < 0
    if reversed_:
        panel, sampled = panel.reversed(), sampled.reversed()
    halver = _Halver(sample, ruler, usage, sampled, kept)
    halves = count_halves(len(usage.user))
    figures = PanelMeans.of(panel, halver.measure, sample.people.weight, halves, settings.seed)

    by_unit = {units[0]: sampled.diets}
    for other_unit in units[1:]:
        other = replace(ruler, unit=other_unit)
        by_unit[other_unit] = other.diets(sample.log, other.usage(sample.log)).padded(len(kept))
    isolation, groups = None, sampled.groups.among(sampled.measured)
    if len(groups):
        scored = np.isfinite(scale.outlet_scores(sample.log.items))
        isolation = Segregation.of(sample.log, scored, groups, sampled.weight, units[0], settings.seed)
    return Slant(
        ruler=ruler,
        people=everyone,
        figures=figures,
        outlets=outlet_table(sample, scale, middle, halver.score_errors(), groups, sampled.weight),
        robustness=robustness_table(sampled, by_unit, figures.outer),
        isolation=isolation,
        axis=sample.axis.test(sample.visits, sample.weight),
        agreements=agreed,
        listed=sample.listed,
        positions=sample.positions,
        reversed=reversed_,
        least_reach=sample.least_reach,
        sampled_users=None if everyone is sample.people else len(sample.log.users),
        source=stats,
        settings=settings,
    )


def _neutral(scale: Scale, log: Log, settings: SlantSettings) -> float:
    """The distance from the centre at which the sides begin."""
    if settings.neutral is None:
        return NEUTRAL_PART * scale.end
    furthest = np.nanmax(np.abs(scale.outlet_scores(log.items) - scale.centre))
    if settings.neutral >= furthest:
        raise InputError(
            f"--neutral {settings.neutral:g} leaves no outlet on either side. Give less than {furthest:.3g}, "
            "the furthest that one lies from the centre."
        )
    return settings.neutral


def _measure_everyone(
    shards: Shards, sample: Sample, ruler: Ruler, settings: SlantSettings
) -> tuple[Population, Panel]:
    column = settings.survey_weight
    users, weights, idle, diets = zip(
        *shards.map(_measure_shard, ruler, column, label="Measuring diets"), strict=True
    )
    ids, nonusers = pl.concat(users), pl.concat([shards.stats.nonusers, *idle])
    order = ids.arg_sort().to_numpy()
    people = Population.of(
        ids.gather(order), np.concatenate(weights)[order], nonusers, shards.stats.user_table, column
    )
    groups = _groups(sample, people, settings)
    return people, _panel(sample, people, DietSlants.joined(list(diets), order), groups, settings)


def _measure_shard(
    ruler: Ruler, survey_weight: str | None, log: Log
) -> tuple[pl.Series, Floats, pl.Series, DietSlants]:
    log = log.by_outlet()
    return log.users, user_weights(log, survey_weight), log.nonusers, ruler.diets(log, ruler.usage(log))


def _groups(sample: Sample, people: Population, settings: SlantSettings) -> UserGroups:
    """Those of `--group`, or else those that people's own positions make."""
    if settings.group is not None:
        return people.groups(settings.group)
    return UserGroups.none(len(people)) if sample.positions is None else sample.positions.groups(people)


def _panel(
    sample: Sample, people: Population, diets: DietSlants, groups: UserGroups, settings: SlantSettings
) -> Panel:
    position = None if sample.positions is None else sample.positions.values(people)
    shares = tuple(dict.fromkeys(settings.echo_shares))
    panel = Panel(diets.padded(len(people)), people.weight, groups, position, shares)
    return replace(panel, groups=groups.among(panel.measured))


def _thinned(sampled: Population, everyone: Population) -> tuple[Ints, Population]:
    """A sample's users and, scaled down to the same share, those who used nothing: their places, and they."""
    unused = ~sampled.ids.is_in(everyone.ids.head(everyone.logged).implode()).to_numpy()
    wanted = (len(everyone) - everyone.logged) * sampled.logged / everyone.logged
    share: Floats = unused * wanted / max(unused.sum(), 1)
    share[: sampled.logged] = 1
    kept = np.flatnonzero(share)
    return kept, replace(sampled, ids=sampled.ids.gather(kept), weight=(sampled.weight * share)[kept])


@dataclass(frozen=True, eq=False)
class _Halver:
    """Measures a half of the sample, with the scale learned afresh from that half."""

    sample: Sample
    ruler: Ruler
    usage: Usage
    panel: Panel
    kept: Ints  # the panel's people among the sample's, which has everyone whom the users table lists
    axes: list[Floats] = field(default_factory=list)

    def measure(self, half: Floats) -> Panel:
        panel, scale = self.panel.weighted(self.panel.weight * (half[self.kept] > 0)), self.ruler.scale
        if isinstance(scale, AudienceScale):
            scale = scale.among(self.sample.used, half)
        elif isinstance(scale, AxisScale):
            scale = scale.among(self.sample.visits, half)
            self.axes.append(scale.axes[-1])
        else:
            return panel
        diets = replace(self.ruler, scale=scale).diets(self.sample.log, self.usage)
        return replace(panel, diets=diets.padded(len(self.kept)))

    def score_errors(self) -> tuple[Floats, Floats]:
        """Each outlet's standard error and degrees of freedom. A list says nothing of its own."""
        scale, reach = self.ruler.scale, self.sample.log.reach
        if isinstance(scale, AudienceScale):
            return scale.errors(self.sample.used)
        errors = spread(np.array(self.axes)) if self.axes else np.full(len(reach), np.nan)
        return errors, np.clip(reach, 2, max(len(self.axes), 2)) - 1.0
