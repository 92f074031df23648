"""The study of Kakiuchi et al. (2018), as published: each user's first block against their last."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import polars as pl

from mediadiet.arrays import Ints, positions
from mediadiet.data.log import Log
from mediadiet.data.shards import Shards
from mediadiet.diversity.cohort import Attrition
from mediadiet.diversity.published import tables
from mediadiet.diversity.published.blocks import Histories, select_histories
from mediadiet.diversity.published.measures import Clusters, TreeClusters
from mediadiet.diversity.views import places
from mediadiet.embedding.placement import PeriodViewers
from mediadiet.embedding.vectors import Vectors, unit_rows
from mediadiet.errors import TooLittleData
from mediadiet.settings.diversity import DiversitySettings

MAX_BLOCKS = 100  # of a trajectory; few users have more


@dataclass(frozen=True, eq=False)
class BlockRules:
    """What each shard needs to cut and measure blocks."""

    clusters: Clusters
    skip: int  # items left out at the start of each history
    settings: DiversitySettings

    def histories(self, log: Log) -> tuple[Histories, Attrition]:
        """The histories of the items that can be measured, which are numbered as in `clusters`."""
        histories, attrition = select_histories(log, self.settings, self.skip)
        item = positions(log.items, self.clusters.items)[histories.item]
        return replace(histories, item=item).where(item >= 0), attrition


@dataclass(frozen=True, eq=False)
class Study:
    """The paper's figures for everyone. `Change` documents the tables."""

    design: BlockRules
    per_user: pl.DataFrame  # user, apd_start, apd_end, cde_start, cde_end
    tables: dict[str, pl.DataFrame]
    cluster_numbers: Ints  # what the tables call each of the clusters
    covered_share: float  # of the views: those of items with a vector or category


@dataclass(frozen=True, eq=False)
class _Measured:
    attrition: Attrition
    users: pl.DataFrame  # user, the measures at the start and the end, and their change at every scale
    blocks: pl.DataFrame
    reach: Ints  # of each of the clusters' items
    views: Ints
    all_views: int


def cluster_vectors(
    vectors: Vectors, sample: Log, min_items: int, settings: DiversitySettings
) -> TreeClusters:
    """The tree of the log's items, or, for the vectors of an earlier run, the very tree of that run.

    New items are then placed from their audience and join their nearest cluster.
    """
    vectors = vectors.usable()
    vectors = vectors.where(vectors.items.arg_sort().to_numpy())
    in_log = positions(vectors.items, sample.items)
    if not (in_log >= 0).any():
        raise TooLittleData(
            "No item of the log has a vector. Check the ids in --vectors; zeros do not count."
        )
    if vectors.reach is None:
        return TreeClusters.of(vectors.items, vectors.values, np.append(sample.reach, 0)[in_log], settings)
    trains = np.diff(sample.visits.indptr) >= min_items
    if (positions(sample.items, vectors.items) >= 0)[sample.item[trains[sample.user]]].all():
        return TreeClusters.of(vectors.items, vectors.values, vectors.reach, settings)
    audiences = PeriodViewers.of(sample, vectors.items)
    placed = audiences.place(unit_rows(vectors.values), trains)
    found = np.flatnonzero(placed.any(axis=1))
    items, values = (
        pl.concat([vectors.items, audiences.new_items.gather(found)]),
        [vectors.values, placed[found]],
    )
    return TreeClusters.of(items, np.vstack(values), np.pad(vectors.reach, (0, len(found))), settings)


def run_study(shards: Shards, design: BlockRules) -> Study:
    """Measure everyone's blocks. Raises TooLittleData if too few users have two."""
    clusters, stats = design.clusters, shards.stats
    parts = shards.each(_measure_shard, design, label="Measuring blocks")
    total = reduce(_added, parts)
    attrition, known = total.attrition, int(np.count_nonzero(total.reach))
    if known < len(stats.items):
        what, flag = (
            ("a vector", "--vectors") if isinstance(clusters, TreeClusters) else ("a category", "--items")
        )
        mend = f"Only {known:,} of the log's {len(stats.items):,} items have {what}. Check the ids in {flag}"
        mend += ", or lower --min-items." if isinstance(clusters, TreeClusters) else "."
        attrition = attrition.after(f"Two blocks of items with {what}", mend, len(total.users))
    attrition.require_users()
    total = replace(total, users=total.users.sort("user"))
    start, end, change = (total.users[name].to_numpy() for name in ("start", "end", "change"))
    per_user = total.users.select("user").with_columns(
        pl.Series(f"{name}_{block}", values[:, column])
        for name, column in tables.MEASURES.items()
        for block, values in (("start", start), ("end", end))
    )
    titles = clusters.items if stats.item_table is None else stats.item_table.titles(clusters.items)
    viewed = pl.DataFrame(
        {"item": clusters.items, "title": titles, "reach": total.reach, "views": total.views}
    )
    contents, items, numbers = tables.content_tables(clusters, viewed)
    frames = {
        "attrition": attrition.table,
        "changes": tables.changes_table(start, end),
        "distributions": tables.distributions_table(start, end),
        "scales": tables.scales_table(change, clusters.sizes),
        "trajectories": tables.trajectories_table(total.blocks),
        "clusters": contents,
        "items": items,
    }
    return Study(design, per_user, frames, numbers, float(total.views.sum() / total.all_views))


def _measure_shard(design: BlockRules, log: Log) -> _Measured:
    clusters, (histories, attrition) = design.clusters, design.histories(log)
    start, end = histories.ends()
    blocks, user = histories.blocks(), histories.owners(start)
    position = places(histories.owners(blocks))[0]
    followed = np.isin(histories.owners(blocks), user) & (position < MAX_BLOCKS)
    in_log, views = positions(clusters.items, log.items), log.visits.sum(axis=0).astype(np.int64)
    first, last = (clusters.measure(histories.item[block], scales=True) for block in (start, end))
    ends = {"start": first[:, : len(tables.MEASURES)], "end": last[:, : len(tables.MEASURES)]}
    return _Measured(
        attrition,
        pl.DataFrame({"user": log.users.gather(user), **ends, "change": last - first}),
        tables.block_totals(position[followed], clusters.measure(histories.item[blocks[followed]])),
        np.append(log.reach, 0)[in_log],
        np.append(views, 0)[in_log],
        int(views.sum()),
    )


def _added(some: _Measured, more: _Measured) -> _Measured:
    return _Measured(
        some.attrition + more.attrition,
        pl.concat([some.users, more.users]),
        pl.concat([some.blocks, more.blocks]),
        some.reach + more.reach,
        some.views + more.views,
        some.all_views + more.all_views,
    )
