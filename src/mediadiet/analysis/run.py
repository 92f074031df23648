"""One call that answers every question the data supports."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import partial
from os import PathLike
from typing import Any, Literal

from mediadiet.analysis.result import Analysis
from mediadiet.communities.find import find_communities
from mediadiet.communities.result import Communities
from mediadiet.comparison.measure import compare, with_column
from mediadiet.data.inputs import LogSource, TableSource
from mediadiet.data.shards import Shards, open_log
from mediadiet.data.stats import LogStats
from mediadiet.diversity.ambiguity.measure import measure_ambiguity
from mediadiet.diversity.ambiguity.result import Ambiguity
from mediadiet.diversity.measure import measure_change
from mediadiet.diversity.result import Change
from mediadiet.diversity.tracking.measure import measure_diets
from mediadiet.diversity.tracking.result import Diets
from mediadiet.embedding.vectors import Vectors
from mediadiet.errors import InputError, TooLittleData
from mediadiet.execution import require_cluster
from mediadiet.network.build import build_network
from mediadiet.network.network import Network
from mediadiet.report.privacy import Aliases
from mediadiet.settings.analysis import QUESTIONS, AnalysisSettings
from mediadiet.settings.base import RunSettings, Settings, accepts, declared, flag
from mediadiet.settings.communities import CommunitySettings
from mediadiet.settings.comparison import ComparisonSettings, MeasureSettings
from mediadiet.settings.diversity import AmbiguitySettings, BreadthSettings, DiversitySettings
from mediadiet.settings.embedding import EmbeddingSettings
from mediadiet.settings.log import LOG_SETTINGS, ShardSettings
from mediadiet.settings.network import NetworkSettings
from mediadiet.settings.slant import SlantSettings
from mediadiet.slant.measure import measure_slant

ANSWERS = ("contrast", "communities", "diversity", "ambiguity", "diets", "slant")
ANALYSIS_SETTINGS: tuple[type[Settings], ...] = (
    AnalysisSettings,
    *LOG_SETTINGS,
    *(group for groups in QUESTIONS.values() for group in groups),
)


@accepts(*ANALYSIS_SETTINGS)
def analyze(
    log: LogSource | Network,
    *,
    items: TableSource | None = None,
    users: TableSource | None = None,
    vectors: Vectors | TableSource | None = None,
    # Settings. scripts/sync_settings.py writes these from settings/.
    questions: Literal["contrast", "communities", "diversity", "slant"]
    | Sequence[Literal["contrast", "communities", "diversity", "slant"]] = ("communities", "diversity"),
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
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | object | None = None,
    sample_rows: int = 5000000,
    scratch: str | PathLike[str] | None = None,
    shards: int | None = None,
    by: str | None = None,
    control: str | int | None = None,
    at: str | date | None = None,
    randomized: bool = False,
    measures: Literal["breadth", "sameness", "selectivity", "slant", "extremity"]
    | Sequence[Literal["breadth", "sameness", "selectivity", "slant", "extremity"]]
    | None = None,
    category: str | None = None,
    unit: Literal["visits", "time", "days", "people"] = "visits",
    survey_weight: str | None = None,
    slant: str | None = None,
    position: str | None = None,
    order: str | Sequence[str] | None = None,
    slant_from: Literal["list", "audience", "axis"] | None = None,
    centre: float | None = None,
    min_reach: int | None = None,
    weights: Literal["people", "visits"] = "people",
    max_outlets: int = 2000,
    resolution: float = 1.0,
    label: str | None = None,
    every: Literal["week", "month", "year"] | None = None,
    group: str | None = None,
    method: Literal[
        "auto",
        "edge-betweenness",
        "fast-greedy",
        "infomap",
        "multilevel",
        "leading-eigenvector",
        "label-propagation",
        "spinglass",
        "walktrap",
        "leiden",
        "all",
    ] = "auto",
    augmented: bool = False,
    test: bool = True,
    filter: Literal["above_chance", "phi", "disparity", "sdsm"] | None = None,
    filter_level: float = 0.01,
    preset: Literal["abema"] | None = None,
    min_days: int = 1,
    active_since: str | date | None = None,
    cohort: str | date | Sequence[str | date] | None = None,
    joined: str | None = None,
    drop_joining_day: bool = False,
    skip_items: int | None = None,
    block_size: int = 10,
    count_repeats: bool = False,
    clusters: int = 20,
    tree_reach: int = 10,
    min_effect: float = 0.1,
    fuzziness: float | None = None,
    group_size: int | None = None,
    dimensions: int = 100,
    negatives: int = 5,
    learning_rate: float = 0.025,
    samples: int | None = None,
    min_items: int = 11,
    neutral: float | None = None,
    echo_shares: float | Sequence[float] = (0.75, 0.5, 0.9),
) -> Analysis:
    """Answer every question that the data supports, and say what is missing for the others.

    If no question can be answered, `TooLittleData` says why.

    Parameters:
        log: A `Log`, or anything that `read_log` takes. A `Network` gets question 1 alone.
        items: A table of items or outlets, with their titles and the columns that settings name.
        users: A table of people, with the columns that settings name.
        vectors: How alike items are: a `Vectors`, a file or a frame. Without it or `category`, they are
            learned from the log.
        questions: The questions to answer. --by or --at adds the contrast, and --slant or --position slant.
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
        seed: Seed of every random choice.
        jobs: Cores to use; all by default.
        scheduler: Address of a Dask scheduler to run on (in Python, also a client).
        sample_rows: Past this many rows, communities and vectors are learned from a random sample of users.
        scratch: Folder for shards, which all workers share.
        shards: Split the log into up to this many shards of users, and hold few at a time.
        by: Column of the users table whose groups to compare, or of the log whose sources to compare.
        control: The group or source to compare with; by default one named control, or else the first by name.
        at: Date (YYYY-MM-DD) or time of a launch or an event. Without --by, compare before and after.
        randomized: The groups were assigned at random, so a difference is their effect.
        measures: The measures to compare; by default all that the data allows.
        category: Column of the items table with categories to use in place of vectors; | separates several.
        unit: What segregation and slant add up: visits, time spent, days with a visit, or each person once.
        survey_weight: Column of the users table that holds survey weights.
        slant: Column of the items table that holds outlets' slant, low for left.
        position: Column of the users table that holds people's own positions, low for left, or their parties.
        order: The words in the column of --slant or --position from left to right, to be spaced evenly.
        slant_from: Source of outlets' slant; by default the list if given, or else the audience, or else the
            axis.
        centre: The list's neutral score; by default 0, or mid-range if no score lies on one side of 0.
        min_reach: Fewest users that an outlet needs.
        weights: Edge weights: shared people, or products of visit counts.
        max_outlets: The network keeps at most this many outlets, by reach.
        resolution: Resolution of `leiden`: a higher one gives more and smaller communities.
        label: Column of the items table that holds known groups of outlets.
        every: Also measure selectivity and diets in each period.
        group: Column of the users table that holds groups of people, to measure their segregation.
        method: How to find communities; `all` is `auto` with every method beside it.
        augmented: Give each outlet a loop of its audience. `auto` has no use for loops.
        test: Test the communities, and measure selectivity, stability and edge filters.
        filter: Seek communities among the edges that this filter keeps.
        filter_level: False discovery rate of the edge filters that are tests.
        preset: Start from the paper's settings; any setting given beats the preset.
        min_days: Fewest days on which a measured user was active.
        active_since: Measure only users seen on or after this date (YYYY-MM-DD).
        cohort: Measure only users who joined on these dates, or in ranges such as 2017-06-01..2017-06-30.
        joined: Column of the users table with joining dates; without one, users join at their first view.
        drop_joining_day: Leave out each user's views up to the end of their joining day.
        skip_items: First items of a history to leave out; by default 10, or 0 if few users have room.
        block_size: Items in a block.
        count_repeats: Count every view; by default an item counts once in a block.
        clusters: Number of clusters for cluster diversity entropy (CDE).
        tree_reach: Items with fewer users join their nearest cluster; 1 builds the tree on all items.
        min_effect: Smallest change that counts, in standard deviations of users' early breadth.
        fuzziness: Exponent of fuzzy c-means; by default 1.15, or less if that would merge centres.
        group_size: Users in the high and in the low ambiguity group; by default a third each.
        dimensions: Length of an item's vector.
        negatives: Negative samples for each edge.
        learning_rate: First learning rate; it falls linearly.
        samples: Edges to sample in training; by default 50 for each edge.
        min_items: Fewest distinct items that a user needs to train the vectors.
        neutral: Outlets within this distance of the centre take no side; by default a fifth of the way to the
            end.
        echo_shares: Shares of a diet from one side that make an echo chamber. The answer quotes the first.
    """
    options = dict(locals())
    return _analyze(log, items, users, vectors, options)


def _analyze(
    log: LogSource | Network,
    items: TableSource | None,
    users: TableSource | None,
    vectors: Vectors | TableSource | None,
    options: dict[str, Any],
) -> Analysis:
    questions = tuple(name for name in QUESTIONS if name in AnalysisSettings.pick(options).questions)
    if SlantSettings.pick(options).asks_for_slant and {"communities", "diversity"} & {*questions}:
        questions = tuple(dict.fromkeys([*questions, "slant"]))
    if ComparisonSettings.pick(options).asked:
        questions = tuple(dict.fromkeys(["contrast", *questions]))
    if isinstance(log, Network):
        _refuse_log_options(options)
        questions = ("communities",)
    asked = [group.pick(options) for question in questions for group in QUESTIONS[question]]
    require_cluster(RunSettings.pick(options))

    unanswered: dict[str, str] = {}
    change = ambiguity = diets = slant = contrast = None
    if isinstance(log, Network):
        found, source, aliases = _study_camps(log, options, unanswered), log.source, Aliases.of(log)
    else:
        with open_log(log, items, users, with_column(log, options)) as opened:
            if "contrast" in questions:
                with _unless_too_little(unanswered, "contrast"):
                    comparing = ComparisonSettings.among(options) | MeasureSettings.among(options)
                    contrast = compare(opened, vectors=vectors, **comparing)
            if "slant" in questions:
                with _unless_too_little(unanswered, "slant"):
                    slant = measure_slant(opened, **SlantSettings.among(options))
            found, studied = opened.side_by_side(
                lambda: _study_camps(opened, options, unanswered) if "communities" in questions else None,
                lambda: (
                    _study_diets(opened, vectors, options, unanswered) if "diversity" in questions else None
                ),
            )
            change, ambiguity, diets = studied or (None, None, None)
            source, aliases = opened.stats, Aliases.of(opened)
        if change is not None and change.reopen is not None:  # Those shards are closed now.
            change = replace(change, reopen=partial(open_log, log, items, users, options))
    # The steps end in no fixed order.
    unanswered = dict(sorted(unanswered.items(), key=lambda lack: ANSWERS.index(lack[0])))
    if slant is not None and found is not None:
        camps = found.table.join(found.communities.select("community", "name"), "community")
        slant = slant.beside_camps(camps if found.presents_camps else None, found.shape, found.segregation)
    if all(answer is None for answer in (found, change, diets, slant, contrast)):
        raise TooLittleData(" ".join(unanswered.values()))

    # What was used overrules what was asked: a log or a network made earlier brings its own settings.
    used = [
        source and source.origin.settings,
        source and source.origin.selection,
        ShardSettings.pick(options),
        *asked,
        found and found.network.settings,
        ambiguity and ambiguity.settings,
    ]
    settings = {
        name: value for group in used if isinstance(group, Settings) for name, value in group.record().items()
    }
    settings["seed"] = RunSettings.pick(options).seed
    return Analysis(
        source,
        found,
        change,
        ambiguity,
        diets,
        slant,
        contrast,
        questions,
        unanswered,
        settings,
        _inputs(source, vectors),
        aliases,
    )


def _study_camps(
    source: Shards | Network, options: dict[str, Any], unanswered: dict[str, str]
) -> Communities | None:
    with _unless_too_little(unanswered, "communities"):
        if not isinstance(source, Network):
            source = build_network(source, **NetworkSettings.among(options))
        found = find_communities(source, **CommunitySettings.among(options))
        if "diversity" in AnalysisSettings.pick(options).questions:
            _ = found.table  # It finds the finer level, which is best done now, beside the other questions.
        return found
    return None


def _study_diets(
    shards: Shards, vectors: Any, options: dict[str, Any], unanswered: dict[str, str]
) -> tuple[Change | None, Ambiguity | None, Diets | None]:
    """Questions 2 and 3, and diets by period if asked, all with the same vectors."""
    change = ambiguity = diets = None
    with _unless_too_little(unanswered, "diversity"):
        chosen = DiversitySettings.among(options) | EmbeddingSettings.among(options)
        change = measure_change(shards, vectors=vectors, **chosen)
    if change is None:
        unanswered["ambiguity"] = "This needs an answer on whether diets change."
    else:
        with _unless_too_little(unanswered, "ambiguity"):
            ambiguity = measure_ambiguity(change, **AmbiguitySettings.among(options))
    if options.get("every") is not None:
        with _unless_too_little(unanswered, "diets"):
            used = vectors if change is None else change.vectors
            diets = measure_diets(
                shards, every=options["every"], vectors=used, **BreadthSettings.among(options)
            )
            if change is not None and vectors is None:
                diets = replace(diets, basis=change.breadth.yardstick.space.basis)
    return change, ambiguity, diets


@contextmanager
def _unless_too_little(unanswered: dict[str, str], question: str) -> Iterator[None]:
    try:
        yield
    except TooLittleData as lack:
        unanswered[question] = str(lack)


def _refuse_log_options(options: dict[str, Any]) -> None:
    usable = {"log", "questions", *CommunitySettings.among(options)}
    defaults = {name: field.default for name, field in declared(ANALYSIS_SETTINGS).items()}
    for name, value in options.items():
        if name not in usable and (value != defaults[name] if name in defaults else value is not None):
            raise InputError(f"{flag(name)} needs a log; it cannot apply to a network or an overlap table.")


def _inputs(log: LogStats | None, vectors: Any) -> tuple[str, ...]:
    """A file may be named after a participant, and a path after the analyst, so neither is kept."""
    if log is None:
        return ("--overlap", "OVERLAP", "--items", "OUTLETS")
    users = None if log.user_table is None or log.user_table.what == "the survey" else log.user_table
    given = {"items": log.item_table or log.outlet_table, "users": users, "vectors": vectors}
    return (
        "LOG",
        *(word for name in given if given[name] is not None for word in (flag(name), name.upper())),
    )
