"""Calibrate the diversity and ambiguity verdicts on worlds whose truth is known, at default settings.

python benchmarks/diets.py worlds ambiguity variations real --runs 100 --jobs 2

`real` needs MEDIADIET_DATA to name a folder with movielens/ratings.csv and globo/clicks.parquet.
"""

import argparse
import os
from collections import Counter
from functools import partial
from pathlib import Path

import diet_worlds
import numpy as np
from joblib import Parallel, delayed
from scipy.spatial.distance import pdist

import mediadiet as md

FIRST_SEED = 1000  # Lower seeds served to develop the rule.
REAL_SEEDS = 5


def history(**settings):
    return lambda seed: md.simulate_history(seed=seed, **settings).log


specials = partial(history, people=900, rho=0.3, cross_genre=6)
PARTS = {
    "worlds": {
        "stable users with binges": history(binge=0.4),
        "blind picks, changing offer": history(rho=1, lifetime=20),
        "late influx of fans": history(newcomers=400),
        "rho 0.5 to 0.2": history(rho=0.5, rho_end=0.2),
        "rho 0.2 to 0.5": history(rho=0.2, rho_end=0.5),
        "push to 40%": history(push=0.4),
        "push to 80%": history(push=0.8),
    },
    "ambiguity": {
        "drifting taste, no effect": specials(drift=0.25),
        "effect of the paper's size": specials(cross_effect=0.075),
        "effect twice as large": specials(cross_effect=0.15),
    },
    "variations": {
        "stable, changing offer": history(lifetime=30),
        "stable, thin offer": history(rho=0.2, lifetime=8),
        "stable, 60 users": history(people=60, catalogue=200, genres=4),
        "influx, changing offer": history(newcomers=400, lifetime=30),
        "push to 40%, 4 genres": history(push=0.4, genres=4, rho=0.2),
        "push to 80%, changing offer": history(push=0.8, lifetime=30),
        "narrowing, short histories": history(rho_end=0.2, sittings=14),
        "narrowing, changing offer": history(rho_end=0.2, lifetime=30),
        "widening, long binges": history(rho=0.2, rho_end=0.5, binge=0.8, sitting_views=6, sittings=20),
        "ratings: blind, famous first": partial(diet_worlds.ratings, taste=(1, 1)),
        "ratings: stable": partial(diet_worlds.ratings, taste=(9, 9), famous_first=False),
        "ratings: narrowing": partial(diet_worlds.ratings, taste=(10, 40), famous_first=False),
        "news: blind": diet_worlds.news,
        "news: stable": partial(diet_worlds.news, loyalty=(0.5, 0.5)),
        "news: narrowing": partial(diet_worlds.news, loyalty=(0.5, 0.8)),
        "viewers: drifting": partial(diet_worlds.viewers, drift=0.3),
        "viewers: widening, big hits": partial(diet_worlds.viewers, people=600, breadth=(0.2, 0.5), skew=1),
    },
}


def change_trial(world, seed):
    """The verdict, and whether the paper's APD or CDE test is significant."""
    summary = md.measure_change(world(seed), seed=seed, jobs=1).summary
    return summary["verdict"], min(summary["apd"]["p"], summary["cde"]["p"]) < 0.01, np.nan


def ambiguity_trial(world, seed):
    """The verdict, whether the paper's test is significant, and the gap in CDE change that specials made."""
    log = world(seed)
    change = md.measure_change(log, seed=seed, jobs=1)
    summary = md.measure_ambiguity(change).summary
    met = (log.user_table.column("met_special", change.table["user"]) == "true").to_numpy()
    rise = (change.table["cde_end"] - change.table["cde_start"]).to_numpy()
    return summary["verdict"], summary["p"] < 0.01, rise[met].mean() - rise[~met].mean()


def calibrate(trial, worlds, runs, jobs):
    print("| World | Verdicts | The paper's test fires |\n|---|---|---|")
    for name, world in worlds.items():
        trials = Parallel(jobs)(delayed(trial)(world, FIRST_SEED + run) for run in range(runs))
        verdicts, fired, gaps = zip(*trials, strict=True)
        counts = ", ".join(f"{verdict} {count}" for verdict, count in Counter(verdicts).most_common())
        gap = "" if np.isnan(gaps).all() else f" (CDE gap {np.mean(gaps):.3f})"
        print(f"| {name}{gap} | {counts} | {sum(fired)} |", flush=True)


def real_trial(path, seed):
    change = md.measure_change(path, seed=seed, jobs=1)
    ambiguity = md.measure_ambiguity(change)
    summary, apd = change.summary, change.summary["apd"]
    return (
        f"{path.parent.name}, seed {seed}: {change.verdict}{' (near the cut-off)' * summary['near_cutoff']}; "
        f"APD {apd['change']:+.4f} (t = {apd['t']:.0f}), offer {apd['supply']:+.4f} "
        f"({apd['supply'] / apd['change']:.0%}), own {apd['own']:+.4f}, matched {apd['own_matched']:+.4f}; "
        f"ambiguity: {ambiguity.verdict}, fuzziness {ambiguity.fuzzy.fuzziness}, "
        f"closest centres {pdist(ambiguity.fuzzy.centres).min():.2f} apart"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=[*PARTS, "real"])
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    for part in arguments.parts:
        if part in PARTS:
            trial = ambiguity_trial if part == "ambiguity" else change_trial
            calibrate(trial, PARTS[part], arguments.runs, arguments.jobs)
            continue
        for name in ("movielens/ratings.csv", "globo/clicks.parquet"):
            path = Path(os.environ["MEDIADIET_DATA"]) / name
            lines = Parallel(arguments.jobs)(delayed(real_trial)(path, seed) for seed in range(REAL_SEEDS))
            print(*lines, sep="\n", flush=True)


if __name__ == "__main__":
    main()
