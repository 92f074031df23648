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


def study(log, seed):
    change = md.measure_change(log, seed=seed, jobs=1)
    return change, md.measure_ambiguity(change)


def trial(world, seed):
    """The summaries of one simulated log, and the gap in CDE change that meeting a special made."""
    change, ambiguity = study(world(seed), seed)
    users, gap = change.histories.log.user_table, np.nan
    if users is not None:
        met = (users.column("met_special", change.table["user"]) == "true").to_numpy()
        rise = (change.table["cde_end"] - change.table["cde_start"]).to_numpy()
        gap = rise[met].mean() - rise[~met].mean() if met.any() else np.nan
    return change.summary, ambiguity.summary, gap


def calibrate(worlds, runs, jobs):
    print("| World | Verdicts | Paper's change | Associated | Paper's ambiguity | Gap |")
    print("|---|---|---|---|---|---|")
    for name, world in worlds.items():
        trials = Parallel(jobs)(delayed(trial)(world, FIRST_SEED + run) for run in range(runs))
        changes, ambiguities, gaps = zip(*trials, strict=True)
        verdicts = Counter(change["verdict"] for change in changes).most_common()
        cells = [
            name,
            ", ".join(f"{verdict} {count}" for verdict, count in verdicts),
            sum(min(change["apd"]["p"], change["cde"]["p"]) < 0.01 for change in changes),
            sum(ambiguity["verdict"] == "associated" for ambiguity in ambiguities),
            sum(ambiguity["p"] is not None and ambiguity["p"] < 0.01 for ambiguity in ambiguities),
            "" if np.isnan(gaps).all() else f"{np.nanmean(gaps):.3f}",
        ]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def real_trial(path, seed):
    change, ambiguity = study(path, seed)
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
            calibrate(PARTS[part], arguments.runs, arguments.jobs)
            continue
        for name in ("movielens/ratings.csv", "globo/clicks.parquet"):
            path = Path(os.environ["MEDIADIET_DATA"]) / name
            lines = Parallel(arguments.jobs)(delayed(real_trial)(path, seed) for seed in range(REAL_SEEDS))
            print(*lines, sep="\n", flush=True)


if __name__ == "__main__":
    main()
