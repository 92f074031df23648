"""Are users' diets narrowing? The verdict on breadth, and the study of Kakiuchi et al. (2018) beside it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from os import PathLike
from typing import Literal

from mediadiet.data.inputs import LogSource, TableSource
from mediadiet.data.log import Log
from mediadiet.data.shards import Shards, open_log
from mediadiet.diversity.change.estimate import BreadthChange
from mediadiet.diversity.cohort import MIN_USERS
from mediadiet.diversity.published.blocks import choose_skip
from mediadiet.diversity.published.measures import CategoryClusters, Clusters
from mediadiet.diversity.published.study import BlockRules, Study, cluster_vectors, run_study
from mediadiet.diversity.result import Change
from mediadiet.diversity.space import Basis, categories, choose_space
from mediadiet.embedding.line import line_vectors
from mediadiet.embedding.vectors import Vectors, as_vectors
from mediadiet.errors import TooLittleData
from mediadiet.execution import progress, serial_algebra
from mediadiet.settings.base import accepts
from mediadiet.settings.diversity import VERDICT_USERS, DiversitySettings
from mediadiet.settings.embedding import EmbeddingSettings
from mediadiet.settings.log import LOG_SETTINGS


@accepts(DiversitySettings, EmbeddingSettings, *LOG_SETTINGS)
@serial_algebra()
def measure_change(
    log: LogSource | Shards,
    *,
    vectors: Vectors | TableSource | None = None,
    items: TableSource | None = None,
    users: TableSource | None = None,
    # Settings. scripts/sync_settings.py writes these from settings/.
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | object | None = None,
    survey_weight: str | None = None,
    category: str | None = None,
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
    dimensions: int = 100,
    negatives: int = 5,
    learning_rate: float = 0.025,
    samples: int | None = None,
    min_items: int = 11,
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
) -> Change:
    """Say whether users' diets narrow over their histories, by how much, and how large a change is ruled out.

    Vectors that mediadiet learned from these very users give the paper's figures, and the verdict still
    rests on vectors learned from other users.

    Parameters:
        log: A `Log`, or anything that `read_log` takes.
        vectors: How alike items are: a `Vectors`, a file or a frame. Without it or `category`, they are
            learned from the log.
        items: A table of items or outlets, with their titles and the columns that settings name.
        users: A table of people, with the columns that settings name.
        seed: Seed of every random choice.
        jobs: Cores to use; all by default.
        scheduler: Address of a Dask scheduler to run on (in Python, also a client).
        survey_weight: Column of the users table that holds survey weights.
        category: Column of the items table with categories to use in place of vectors; | separates several.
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
        dimensions: Length of an item's vector.
        negatives: Negative samples for each edge.
        learning_rate: First learning rate; it falls linearly.
        samples: Edges to sample in training; by default 50 for each edge.
        min_items: Fewest distinct items that a user needs to train the vectors.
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
    settings, embedding = DiversitySettings.pick(options), EmbeddingSettings.pick(options)
    with open_log(log, items, users, options) as opened:
        sample, given = opened.sample, as_vectors(vectors, settings.category)
        _require_histories(sample)
        with progress("Cutting histories into blocks"):
            skip, attrition = choose_skip(sample, settings)

        def measure_breadth() -> BreadthChange:
            return BreadthChange.of(
                opened, choose_space(opened, given, settings.category, settings), settings
            )

        def study_blocks() -> tuple[Study | TooLittleData, Vectors | None]:
            used = given
            try:
                attrition.require_users()
                if given is None and settings.category is None:
                    used = line_vectors(sample, embedding)
                clusters = _clusters(opened, used, embedding, settings)
                return run_study(opened, BlockRules(clusters, skip, settings)), used
            except TooLittleData as lack:
                return lack, used

        breadth, published = opened.side_by_side(measure_breadth, study_blocks)
    study, used = published
    if isinstance(study, TooLittleData) and len(breadth.per_user) < VERDICT_USERS:
        raise study
    space = breadth.yardstick.space
    if given is None and used is not None:
        used = replace(used, held_out=space.held_out(used.items), seed=space.seed)
    embedded = given is None and used is not None
    return Change(
        breadth=breadth,
        study=study if isinstance(study, Study) else None,
        lack=None if isinstance(study, Study) else str(study),
        vectors=space.as_vectors() if used is None and space.basis == Basis.LEARNED else used,
        embedding=embedding if embedded else None,
        settings=settings,
        sample=sample,
        reopen=partial(open_log, log, items, users, options) if opened.sampled else None,
    )


def _require_histories(log: Log) -> None:
    if log.time is None:
        raise TooLittleData("A change in diversity needs times, and the log has none. Name them with --time.")
    if log.arrivals is not None:  # A selection left rows out, and the attrition will name it.
        return
    if log.time.min() == log.time.max():
        raise TooLittleData(
            "All rows have the same time, so no history has a start and an end. Check --time."
        )
    if len(log.users) < MIN_USERS:
        raise TooLittleData(
            "A change in diversity needs at least two users, and the log has one. Check --user."
        )


def _clusters(
    shards: Shards, vectors: Vectors | None, embedding: EmbeddingSettings, settings: DiversitySettings
) -> Clusters:
    if vectors is None:
        assert settings.category is not None
        items = shards.stats.items
        return CategoryClusters.of(items, categories(shards.sample, settings.category, items))
    with progress("Clustering items"):
        return cluster_vectors(vectors, shards.sample, embedding.min_items, settings)
