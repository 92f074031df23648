"""The tables of the paper's study. `Change` documents their columns."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from mediadiet.arrays import Floats, Ints, opens
from mediadiet.diversity.published.measures import APD, CDE, CategoryClusters, Clusters
from mediadiet.inference.student import Mean
from mediadiet.settings.base import MIN_NAMED_REACH

MEASURES = {"apd": APD, "cde": CDE}
WHOLE = 2**30  # Blocks' measures are summed as whole multiples of its inverse, so that shards add up exactly.
BINS = 20
LEADING_TITLES = 5
PATH_SHARE = 0.05  # A trajectory ends where fewer than this share of its users are left.


def frame(rows: Sequence[Mapping[str, object]]) -> pl.DataFrame:
    """Rows as a table, with null for what could not be computed."""
    table = pl.DataFrame(rows, infer_schema_length=None)
    return table.with_columns(pl.when((number := pl.col(pl.Float64)).is_finite()).then(number))


def with_interval(name: str, mean: Mean) -> dict[str, float]:
    """A mean as the columns `name`, `name_low` and `name_high`."""
    return {name: mean.value, f"{name}_low": mean.interval.low, f"{name}_high": mean.interval.high}


def changes_table(start: Floats, end: Floats) -> pl.DataFrame:
    """The paper's paired tests. `start` and `end` have a row for each user, from `Clusters.measure`."""
    rows = []
    for name, column in MEASURES.items():
        change = Mean.of(end[:, column] - start[:, column])
        levels = {"measure": name, "start": start[:, column].mean(), "end": end[:, column].mean()}
        rows.append(
            {**levels, **with_interval("change", change), "t": change.t, "p": change.p, "d": change.d}
        )
    return frame(rows)


def binned(values: Floats, low: float, high: float, counting: str) -> pl.DataFrame:
    """A histogram: low, high and the column `counting`. The end bins take in what lies beyond them."""
    counts, edges = np.histogram(values.clip(low, high), BINS, (low, high if high > low else low + 1))
    return pl.DataFrame({"low": edges[:-1], "high": edges[1:], counting: counts})


def distributions_table(start: Floats, end: Floats) -> pl.DataFrame:
    parts = []
    for name, column in MEASURES.items():
        both = np.append(start[:, column], end[:, column])
        for block, values in (("start", start), ("end", end)):
            bins = binned(values[:, column], float(both.min()), float(both.max()), "users")
            parts.append(bins.select(pl.lit(name).alias("measure"), pl.lit(block).alias("block"), pl.all()))
    return pl.concat(parts)


def scales_table(change: Floats, sizes: tuple[int, ...]) -> pl.DataFrame:
    """The paper's curve: the change in CDE by number of clusters."""
    means = [Mean.of(change[:, CDE + scale]) for scale in range(len(sizes))]
    rows = [
        {"clusters": size, **with_interval("change", mean), "p": mean.p}
        for size, mean in zip(sizes, means, strict=True)
    ]
    return frame(rows).unique("clusters", keep="first").sort("clusters")


def block_totals(position: Ints, measures: Floats) -> pl.DataFrame:
    """For each measure and position of a block: the users, and their sum and sum of squares."""
    parts = [
        pl.DataFrame(
            {"block": position + 1, "total": measures[:, column], "squares": measures[:, column] ** 2}
        )
        .group_by("block")
        .agg((pl.all() * WHOLE).round().cast(pl.Int64).sum(), users=pl.len().cast(pl.Int64))
        .with_columns(measure=pl.lit(name))
        for name, column in MEASURES.items()
    ]
    return pl.concat(parts)


def trajectories_table(totals: pl.DataFrame) -> pl.DataFrame:
    """From the `block_totals` of all shards."""
    totals = totals.group_by("measure", "block").sum().sort("measure", "block")
    totals = totals.filter(pl.col("users") >= (PATH_SHARE * pl.col("users").max()).clip(2))
    rows = []
    for row in totals.to_dicts():
        users, mean = row["users"], row["total"] / WHOLE / row["users"]
        error = np.sqrt(max(row["squares"] / WHOLE / users - mean**2, 0) / (users - 1))
        place = {name: row[name] for name in ("measure", "block", "users")}
        rows.append(place | with_interval("diversity", Mean(mean, error, users - 1)))
    return frame(rows)


def content_tables(clusters: Clusters, viewed: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame, Ints]:
    """The clusters by share of views, the items, and the number that the tables give each cluster.

    `viewed` has the item, title, reach and views of each of the clusters' items.
    """
    views, shares = viewed["views"].to_numpy(), clusters.shares
    totals = views @ shares
    order = np.argsort(-totals, kind="stable")
    number = np.argsort(order) + 1
    item, cluster = shares.nonzero()
    item, cluster = item[views[item] > 0], cluster[views[item] > 0]
    members = viewed[item].select("item", "title", "reach", cluster=number[cluster])
    leading = (
        members.filter(pl.col("reach") >= MIN_NAMED_REACH)
        .sort("reach", descending=True, maintain_order=True)
        .group_by("cluster")
        .agg(titles=pl.col("title").head(LEADING_TITLES).str.join("; "), name=pl.col("title").first())
    )
    sizes = np.bincount(cluster, minlength=len(order))[order]
    table = pl.DataFrame({"cluster": number[order], "items": sizes, "share": totals[order] / totals.sum()})
    table = table.join(leading, "cluster", "left", maintain_order="left")
    if isinstance(clusters, CategoryClusters):  # A category of unnamed items could identify a user.
        table = table.with_columns(
            name=pl.when(pl.col("name").is_not_null()).then(clusters.names.gather(order))
        )
    name = pl.col("name").fill_null("Cluster " + pl.col("cluster").cast(pl.String))
    table = table.select("cluster", name, "items", "share", pl.col("titles").fill_null(""))
    return table, members.filter(opens(item)), number
