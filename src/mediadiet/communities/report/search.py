"""What a search of the map says about each outlet, and about those too small to be on it."""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from mediadiet.communities.report.map import large_map
from mediadiet.communities.report.outlets import Outlets, community_names
from mediadiet.display.blocks import Directory, Entry
from mediadiet.settings.base import MIN_NAMED_REACH
from mediadiet.text import percent_of, printable

if TYPE_CHECKING:
    from mediadiet.network.network import Network

HEADINGS = ["Community", "Within it", "Stability", "Position", "Reach"]
CLOSEST = 5
LEFT_OUT_BYTES = 600_000  # Of names of outlets outside the network: a catalogue must not swell the page.


def directory(outlets: Outlets) -> Directory:
    """The large map, with an entry for each of its dots."""
    found, network = outlets.found, outlets.found.network
    names = dict(community_names(found)["community", "name"].rows()) if found.presents_camps else {}
    nearer = ((pl.col("x") ** 2 + pl.col("y") ** 2).rank("min") - 1) / pl.len()
    split = found.subcommunities.filter(pl.len().over("community") > 1)
    finer = pl.col("subcommunity").replace_strict(split["subcommunity"], split["name"], default="")
    rows = outlets.rows.with_columns(nearer=nearer, finer=finer).iter_rows(named=True)
    entries = [
        Entry(_names(row["title"], row["outlet"]) if row["nameable"] else [], _facts(row, names), closest)
        for row, closest in zip(rows, _closest(outlets), strict=True)
    ]
    left_out, complete = _left_out(network)
    too_small = (
        f"Too small for the network, which holds the {len(entries):,} outlets with the most people. "
        "--max-outlets and --min-reach set that limit."
    )
    unknown = "Check the spelling, or try fewer words."
    if network.audience is not None:
        smallest = f"Outlets with fewer than {MIN_NAMED_REACH} people" if complete else "The smallest outlets"
        unknown += f" {smallest} may be in the log, but not named here."
    return Directory(large_map(outlets), HEADINGS, entries, left_out, too_small, unknown)


def _names(title: str, outlet: str) -> list[str]:
    return [printable(name) for name in dict.fromkeys((title, outlet))]


def _facts(row: dict[str, Any], communities: dict[int, str]) -> list[str]:
    community, stability = "None, as no camps were found", ""
    if communities:
        name = printable(communities[row["community"]])
        community = name if row["core"] else f"None firmly; nearest to {name}"
    if communities and row["stability"] is not None:
        stability = f"Stays there in {percent_of(row['stability'])} of random halves of the people"
    further = f"further from the crossing than {int(100 * row['nearer'])}% of outlets"
    position = f"{row['x']:z.2f} across, {row['y']:z.2f} up; {further}"
    finer = printable(row["finer"]) if communities else ""
    return [community, finer, stability, position, _amount(row["reach"])]


def _amount(people: float) -> str:
    """Weights and overlap tables give fractions of people, or a unit of their own."""
    return f"{people:,.0f}" if people >= 100 else f"{people:.3g}"


def _closest(outlets: Outlets) -> list[list[tuple[int, str]]]:
    """For each row, those whose overlap with it is furthest above chance."""
    network, positions = outlets.found.network, outlets.rows["position"].to_numpy()
    nameable, best = outlets.rows["nameable"].to_numpy(), []
    for position in positions:
        score = network.pearson_residuals(position)[positions]
        rows = np.flatnonzero(nameable & (score > 0))
        if len(rows) > CLOSEST:
            rows = rows[np.argpartition(-score[rows], CLOSEST)[:CLOSEST]]
        best.append(rows[np.lexsort((rows, -score[rows]))].tolist())
    ends = np.repeat(positions, [len(rows) for rows in best]), positions[list(chain.from_iterable(best))]
    ties = zip(network.overlap[ends].tolist(), network.excess(*ends).tolist(), strict=True)
    texts = (f"{_amount(shared)} in common, {times:.1f} times chance" for shared, times in ties)
    return [[(row, next(texts)) for row in rows] for rows in best]


def _left_out(network: Network) -> tuple[list[list[str]], bool]:
    """The names of the largest outlets outside the network that may be named, and whether that is all."""
    if network.audience is None:
        return [], True
    log = network.audience.log
    outside = (
        pl.DataFrame({"title": log.titles, "outlet": log.items, "reach": log.reach})
        .filter(
            pl.Series(network.audience.outlet_of_item < 0),
            (pl.col("reach") >= MIN_NAMED_REACH) | (pl.col("title") != pl.col("outlet")),
        )
        .sort("reach", descending=True, maintain_order=True)
    )
    kept = outside.filter((pl.col("title") + pl.col("outlet")).str.len_bytes().cum_sum() <= LEFT_OUT_BYTES)
    complete = len(kept) == len(outside) and len(log.users) == network.panel_size
    return [_names(*names) for names in kept["title", "outlet"].rows()], complete
