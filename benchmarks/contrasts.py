"""False alarms, power and coverage of `compare`, with plants in simulated histories and in Globo's clicks.

    python benchmarks/contrasts.py [--runs 100] [--logs simulated,regulars,...] [--plants none,...]

Every person has a control history and a treated one, and a run deals people at random between the two. The
true difference is that between treating everyone and nobody. Vectors, communities and the axis of slant are
learned once for each plant, from one more assignment, so that this truth stands still. A plant without an
effect is drawn afresh in each run. The log `fresh` simulates new people and learns anew every time. The log
`crowd` draws as many people as all of Globo has from the figures of 6,000, so that a small bias shows. Globo
is read from the folder that MEDIADIET_DATA names.
"""

import argparse
import os
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

import mediadiet as md
from mediadiet.comparison.design import Design
from mediadiet.comparison.differences import Differences, level
from mediadiet.comparison.instruments import Readings
from mediadiet.embedding.svd import decompose
from mediadiet.inference.sittings import count_sittings, number_sittings

ARMS = ["control", "treated"]
PEOPLE = 400  # in a simulated history
CROWD = 322_897  # people
HISTORIES = 200  # treated ones for each of the 6,000, which a crowd draws from
COLUMNS = ("user", "item", "time")


def simulated(seed=1, **options):
    return md.simulate_history(people=PEOPLE, seed=seed, **options).table.select(COLUMNS)


@cache
def globo(people, least_clicks):
    clicks = md.read_log(Path(os.environ["MEDIADIET_DATA"]) / "globo/clicks.parquet").table
    users = clicks.group_by("user").len().filter(pl.col("len") >= least_clicks)["user"].sort()
    return clicks.filter(pl.col("user").is_in(users.sample(people or len(users), seed=0).implode())).select(
        COLUMNS
    )


LOGS = {
    "simulated": (simulated, datetime(2025, 3, 25, tzinfo=UTC)),
    "regulars": (lambda: globo(600, 40), datetime(2017, 10, 9, tzinfo=UTC)),
    "anyone": (lambda: globo(6000, 1), datetime(2017, 10, 9, tzinfo=UTC)),
    "everyone": (lambda: globo(None, 1), datetime(2017, 10, 9, tzinfo=UTC)),  # slow, so only if asked
}


def half_rows(rows, rng):
    return rows.filter(rng.random(len(rows)) < 0.5)


def longer_sittings(rows, rng):
    """Every view is repeated up to four times."""
    more = rows[np.repeat(np.arange(len(rows)), rng.integers(5, size=len(rows)))]
    return pl.concat([rows, more.with_columns(pl.col("time") + pl.duration(seconds=20))]).select(COLUMNS)


def half_sittings(rows, rng):
    sitting = number_sittings(md.read_log(rows))
    return rows.filter((rng.random(sitting.max() + 1) < 0.5)[sitting])


def occasional_leave(rows, rng):
    """Half of the people with one or two sittings stay away."""
    log = md.read_log(rows)
    return rows.filter(((count_sittings(log) > 2) | (rng.random(len(log.users)) < 0.5))[log.user])


def near(rows, rng):
    """Half of the views go to the ten items nearest to the reader, among those with five readers."""
    log = md.read_log(rows)
    vectors = decompose(log.user, log.item, log.time, len(log.items), rng)
    closeness = np.where(log.reach >= 5, log.visits @ vectors @ vectors.T, -np.inf)
    nearest = np.argpartition(-closeness, 10, axis=1)[:, :10]
    return _redirect(rows, log.items.gather(nearest[log.user, rng.integers(10, size=len(log))]), rng)


def top_ten(rows, rng):
    return _redirect(rows, _leading(rows.with_columns(key=pl.col("time").dt.date()), 10, rng), rng)


def favourites(rows, rng):
    return _redirect(rows, _leading(rows.with_columns(key="user"), 3, rng), rng)


def varied_list(rows, rng):
    """Half of the views go to thirty items that have nothing in common but being on that list."""
    popular = rows["item"].value_counts().sort("count", "item", descending=True)["item"].head(600)
    return _redirect(rows, popular.sample(30, seed=0).gather(rng.integers(30, size=len(rows))), rng)


def _leading(rows, count, rng):
    """For each row, one of the most viewed items among the rows with its `key`."""
    views = rows.group_by("key", "item").len().sort("len", pl.struct("key", "item").hash(), descending=True)
    top = rows.join(views.group_by("key").agg(top=pl.col("item").head(count)), "key", maintain_order="left")[
        "top"
    ]
    return top.list.get(pl.Series(rng.random(len(top)) * top.list.len().to_numpy()).cast(int))


def _redirect(rows, targets, rng):
    return rows.with_columns(item=targets.zip_with(pl.Series(rng.random(len(rows)) < 0.5), rows["item"]))


PLANTS = {
    "none": lambda rows, rng: rows,
    "half rows": half_rows,
    "longer sittings": longer_sittings,
    "activity": half_sittings,
    "near": near,
    "top ten": top_ten,
    "favourites": favourites,
    "varied list": varied_list,
    "same source": lambda rows, rng: rows,
    "narrow source": near,
}
DRAWN_AFRESH = ("half rows", "longer sittings", "activity")
NULLS = ("none", "same source", *DRAWN_AFRESH)
LOSSES = {"activity": half_sittings, "later activity": half_sittings, "occasional leave": occasional_leave}
FRESH = {"activity": {"sittings": 120}, "longer sittings": {"sitting_views": 7.5}}


def treat(plant, rows, launch, rng):
    """Everyone's treated history. Activity and sources differ throughout, and the rest from the launch on."""
    treated = PLANTS[plant](rows, rng)
    if plant == "activity" or plant.endswith("source"):
        return treated
    return pl.concat([rows.filter(pl.col("time") < launch), treated.filter(pl.col("time") >= launch)])


def both_histories(rows, treated):
    sides = [each.with_columns(arm=pl.lit(arm)) for arm, each in zip(ARMS, (rows, treated), strict=True)]
    return md.read_log(pl.concat(sides), source_column="arm")


def assign(both, rng, *, sources):
    """People go to an arm at random or, for sources, each view does."""
    arm = (
        np.tile(rng.integers(2, size=len(both) // 2), 2)
        if sources
        else rng.integers(2, size=len(both.users))[both.user]
    )
    return both.select(both.source == arm)


def read(instruments, plan, log):
    label = plan.label_of(log)
    return Readings.of([instruments.measure(log, label, instruments.daily_views(log, label))])


def potential_figures(instruments, both, since):
    """Everyone's figures from `since` on, without the treatment and with it."""
    sides = []
    for arm in range(2):
        log = both.select(both.source == arm)
        label = np.where(log.time >= since, 0, -1)
        sides.append(instruments.measure(log, label, instruments.daily_views(log, label)))
    return sides


def true_difference(sides, measure, readings, plan):
    """For sources it is that of the people who could be paired."""
    if plan.design.paired and measure != "sameness":
        for rows in readings.by_label.values():
            paired = pl.col("user").is_in(
                readings.people.gather(rows.drop_nulls(measure)["person"]).implode()
            )
            sides = [side.filter(paired) for side in sides]
    control, treated = (level(Readings.of([side]).figures(0, measure), measure).estimate for side in sides)
    return treated - control


def planted_runs(plant, rows, launch, runs):
    """The design, the difference and the truth, for each measure in each run."""
    rng, sources = np.random.default_rng(0), plant.endswith("source")
    both = both_histories(rows, treat(plant, rows, launch, rng))
    at = None if sources else launch.date()
    learned = md.compare(assign(both, rng, sources=sources), by="arm", at=at, slant_from="axis").evidence
    instruments, plan = learned.instruments, learned.plan
    # The window after the launch, without adjustment, is the design of groups.
    plans = [plan] if sources else [plan, replace(plan, design=Design.GROUPS)]
    sides = None if plant in NULLS else potential_figures(instruments, both, plan.launch or 0)
    for _ in range(runs):
        if plant in DRAWN_AFRESH:
            both = both_histories(rows, treat(plant, rows, launch, rng))
        readings = read(instruments, plan, assign(both, rng, sources=sources))
        for each in plans:
            for row in Differences.of(each, instruments, readings).rows:
                yield each.design, row, true_difference(sides, row.measure, readings, plan) if sides else 0


def fresh_runs(plant, runs):
    """The same, for people who are simulated with three times the sittings, or three times their length."""
    for seed in range(runs):
        both = both_histories(simulated(seed), simulated(seed, **FRESH[plant]))
        log = assign(both, np.random.default_rng(seed), sources=False)
        found = md.compare(log, by="arm", slant_from="axis", seed=seed).evidence
        yield from ((found.plan.design, row, 0) for row in found.differences.rows)


def crowd_runs(plant, runs):
    """The same, for a crowd in which one arm loses sittings or people, and nobody's taste changes."""
    rng, (make, launch) = np.random.default_rng(0), LOGS["anyone"]
    rows, measures = make(), "breadth,slant,extremity"
    log = assign(both_histories(rows, rows), rng, sources=False)
    learned = md.compare(log, by="arm", at=launch.date(), slant_from="axis", measures=measures).evidence
    instruments, plan, lose = learned.instruments, learned.plan, LOSSES[plant]

    def figures(history, arm, number):
        log = md.read_log(history)
        return instruments.measure(log, arm + 2 * (log.time < plan.launch), None).with_columns(history=number)

    kept = pl.col("time") < launch if plant != "activity" else pl.lit(False)
    treated = (pl.concat([rows.filter(kept), lose(rows.filter(~kept), rng)]) for _ in range(HISTORIES))
    pool = pl.concat([figures(rows, 0, -1), *(figures(each, 1, n) for n, each in enumerate(treated))])
    for _ in range(runs):
        history = np.where(rng.random(CROWD) < 0.5, -1, rng.integers(HISTORIES, size=CROWD)).astype(np.int32)
        people = pl.DataFrame(
            {"user": log.users.gather(rng.integers(len(log.users), size=CROWD)), "history": history}
        )
        readings = Readings.of(
            [people.with_row_index().join(pool, ["user", "history"]).with_columns(user="index")]
        )
        for each in (plan, replace(plan, design=Design.GROUPS)):
            yield from ((each.design, row, 0) for row in Differences.of(each, instruments, readings).rows)


def report(name, plant, results):
    """Print, for each design, the runs in which each measure came out higher and lower, and was covered."""
    tally = defaultdict(lambda: defaultdict(Counter))
    for design, row, truth in results:
        covered = row.gap.interval.low <= truth <= row.gap.interval.high
        tally[design][row.measure].update({row.verdict: 1, "covered": int(covered)})
    for design, measures in tally.items():
        cells = [f"{each} +{n['higher']} -{n['lower']} c{n['covered']}" for each, n in measures.items()]
        print(name, plant, design, *cells, sep=" | ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--logs", default="simulated,fresh,regulars,anyone,crowd")
    parser.add_argument("--plants", default=",".join(PLANTS | LOSSES))
    asked = parser.parse_args()
    print(f"Of {asked.runs} runs: + higher, - lower, c covered")
    for name in asked.logs.split(","):
        for plant in asked.plants.split(","):
            if name in LOGS and plant in PLANTS:
                make, launch = LOGS[name]
                report(name, plant, planted_runs(plant, make(), launch, asked.runs))
            elif name == "crowd" and plant in LOSSES:
                report(name, plant, crowd_runs(plant, asked.runs))
            elif name == "fresh" and plant in FRESH:
                report(name, plant, fresh_runs(plant, asked.runs))


if __name__ == "__main__":
    main()
