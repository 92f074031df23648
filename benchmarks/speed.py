"""Time and peak memory through the command line and the API, beside the usual stack and an earlier version.

    python benchmarks/speed.py                          all but the largest logs
    python benchmarks/speed.py 3m bot globo questions   some of it
    python benchmarks/speed.py growth 100m              ten times the rows; every question on 100 million
    python benchmarks/speed.py earlier --earlier FOLDER beside a checkout of another commit

Every run is a process of its own that announces its stages; this script watches the clock and the memory.
The command runs independent steps side by side and so gives a total alone. The API is made to take one step
at a time, which gives the stages. gensim trains for one sample an edge, and its time is multiplied up unless
--full-peer is given.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil
from logs import SHAPES, log_file, side_tables

from mediadiet.settings.embedding import SAMPLES_AN_EDGE

MEDIADIET = [str(Path(sys.executable).with_name("mediadiet"))]
PEER = [sys.executable, str(Path(__file__).with_name("peers.py"))]
API = """
import contextlib, sys
import mediadiet as md
from mediadiet.data.shards import Shards
from mediadiet.execution import showing_progress

Shards.side_by_side = lambda self, first, second: (first(), second())

@contextlib.contextmanager
def announce(label, total, depth=[]):
    depth or print(label + "...", file=sys.stderr)
    depth.append(label)
    yield lambda done: None
    depth.pop()

with showing_progress(announce):
    md.analyze(sys.argv[1]).save(sys.argv[2])
"""
# Each stage, by how the labels of its progress begin.
STAGES = {
    "start-up": ("start-up",),
    "reading": ("Reading", "Splitting", "Counting rows", "Sampling"),
    "projection": ("Counting reach", "Projecting"),
    "detection": ("Finding communities",),
    "evidence": ("Resampling", "Testing", "Measuring selectivity", "Placing outlets", "Filtering"),
    "folds": ("Learning vectors",),
    "breadth": ("Measuring the offer", "Measuring breadth"),
    "embedding": ("Learning item", "Listing documents"),
    "tree": ("Clustering",),
    "blocks": ("Cutting", "Measuring blocks", "Measuring diversity"),
    "ambiguity": ("Finding ambiguous", "Comparing users", "Measuring exposure"),
    "compare": ("Counting groups", "Comparing", "Following"),
    "slant and periods": ("Measuring diets", "Measuring slant", "Halving", "Placing items"),
    "report": ("Writing",),
}
# What is asked of a log with `side_tables`: the command's words, and the same in Python.
QUESTIONS = {
    "compare": ("compare --by arm --at 2024-02-01", "compare(log, users=users, by='arm', at='2024-02-01')"),
    "slant": (
        "slant --slant score --group party",
        "measure_slant(log, users=users, items=items, slant='score', group='party')",
    ),
    "diets": ("diversity --every month", "measure_diets(log)"),
}


def watch(command, *, stretch=1, env=None):
    """Run a command; give {stage: [seconds, peak MB]} and "total". `stretch` multiplies training time."""
    figures, marks = defaultdict(lambda: [0.0, 0.0]), [("start-up", "start-up", time.perf_counter())]
    process = psutil.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, env=env
    )

    def sample_memory():
        with suppress(psutil.Error):
            while process.is_running():
                used = process.memory_info().rss / 2**20
                figures[marks[-1][0]][1] = max(figures[marks[-1][0]][1], used)
                time.sleep(0.05)

    threading.Thread(target=sample_memory, daemon=True).start()
    other = []
    for line in process.stderr:
        stage = next((name for name, starts in STAGES.items() if line.startswith(starts)), None)
        marks.append((stage, line, time.perf_counter())) if stage else other.append(line)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed:\n{''.join(other)}")
    for (stage, label, start), end in zip(
        marks, [*(mark[2] for mark in marks[1:]), time.perf_counter()], strict=True
    ):
        figures[stage][0] += (end - start) * (stretch if label.startswith("Learning item") else 1)
    peak = max(usage.ru_maxrss / 1024, *(memory for _, memory in figures.values()))
    return {**figures, "total": [sum(seconds for seconds, _ in figures.values()), peak]}


def fastest(commands, repeats):
    """Each command's quickest of several runs, taken in turn."""
    rounds = [[watch(command) for command in commands] for _ in range(repeats)]
    return [min(runs, key=lambda run: run["total"][0]) for runs in zip(*rounds, strict=True)]


def total(run):
    """A run without its stages, for one whose steps overlap."""
    return {"total": run["total"]}


def show(title, **runs):
    """A Markdown table. The ratio is the last run's time over the first's."""
    print(f"\n{title}\n\n| stage | {' | '.join(runs)} | ratio |\n|---|{'---|' * (len(runs) + 1)}")
    for stage in (*STAGES, "total"):
        cells = [run.get(stage) for run in runs.values()]
        if any(cells):
            ratio = f"{cells[-1][0] / cells[0][0]:.1f}" if len(cells) > 1 and cells[0] and cells[-1] else ""
            texts = [figures_text(cell) if cell else "" for cell in cells]
            print(f"| {stage} | {' | '.join(texts)} | {ratio} |", flush=True)


def step_by_step(path, folder):
    return [sys.executable, "-c", API, path, folder / "out"]


def whole_analysis(title, path, folder, full_peer):
    """Both train for our default number of samples an edge."""
    command, steps = fastest(
        [[*MEDIADIET, "analyze", path, "-o", folder / "out"], step_by_step(path, folder)], 3
    )
    epochs = SAMPLES_AN_EDGE if full_peer else 1
    stack = watch([*PEER, path, epochs], stretch=SAMPLES_AN_EDGE / epochs)
    show(title, command=total(command), steps=steps, stack=stack)


def growth(folder):
    """What ten times the rows cost at each stage. The last log is the only one whose shards go to disk."""
    for cases in (("300k", "3m"), ("3m", "30m"), ("10m", "100m")):
        runs = fastest([step_by_step(log_file(case, folder), folder) for case in cases], 2)
        show("Ten times the rows", **dict(zip(cases, runs, strict=True)))


def communities_alone(path, folder):
    ours = [*MEDIADIET, "communities", path, "--no-test"]
    api = "import sys, mediadiet as md; md.find_communities(md.build_network(sys.argv[1]), test=False)"
    commands = {
        "command": [*ours, "--json"],
        "command with report": [*ours, "-o", folder / "out"],
        "API": [sys.executable, "-c", api, path],
        "stack": [*PEER, path, 0],
        "stack, ids alone": [*PEER, path, 0, "ids"],
    }
    show("20 million rows to communities", **dict(zip(commands, fastest(commands.values(), 3), strict=True)))


def beside_earlier(checkout, data, folder):
    """`analyze` at default settings, now and in another checkout."""
    films = [data / "movielens/ratings.csv", "--items", data / "movielens/movies.csv"]
    there = ["env", f"PYTHONPATH={checkout / 'src'}", sys.executable, "-m", "mediadiet"]
    for title, words in {"MovieLens": films, "Globo": [data / "globo/clicks.parquet"]}.items():
        outs = {"now": folder / "out", "earlier": folder / "earlier"}
        commands = [
            [*start, "analyze", *words, "-o", out]
            for start, out in zip((MEDIADIET, there), outs.values(), strict=True)
        ]
        runs = fastest(commands, 3)
        sizes = [sum(file.stat().st_size for file in out.rglob("*")) / 1e6 for out in outs.values()]
        show(
            f"{title}: folders of {sizes[0]:.0f} and {sizes[1]:.0f} MB",
            **dict(zip(outs, map(total, runs), strict=True)),
        )


def other_questions(folder, cases=("100k", "3m")):
    """The command writes its folder too, and `diversity` also answers questions 2 and 3."""
    for case in cases:
        log, (users, items) = log_file(case, folder), side_tables(case, folder)
        for name, (words, call) in QUESTIONS.items():
            tables = ["--users", users, *(["--items", items] if name == "slant" else [])]
            code = f"import sys, mediadiet as md; log, users, items = sys.argv[1:]; md.{call}.summary"
            command = watch([*MEDIADIET, *words.split(), log, *tables, "-o", folder / "out"])
            api = watch([sys.executable, "-c", code, log, users, items])
            print(
                f"{name}, {case}: command {figures_text(command['total'])}; API {figures_text(api['total'])}"
            )


def every_question(case, folder):
    """One `analyze` that is asked everything at once."""
    (users, items), words = side_tables(case, folder), "--by arm --at 2024-02-01 --slant score --group party"
    tables = ["--users", users, "--items", items, "--every", "month", *words.split()]
    run = watch([*MEDIADIET, "analyze", log_file(case, folder), *tables, "-o", folder / "out"])
    show(f"{case}: every question", command=run)


def figures_text(figures):
    return f"{figures[0]:.2f} s, {figures[1]:,.0f} MB"


def start_up(folder):
    quick = fastest([[*MEDIADIET, "--help"], [sys.executable, "-c", "import mediadiet"]], 5)
    print(f"\nmediadiet --help: {quick[0]['total'][0]:.2f} s; import mediadiet: {quick[1]['total'][0]:.2f} s")
    with tempfile.TemporaryDirectory() as cache:
        demo, env = [*MEDIADIET, "demo", "-o", folder / "out"], {**os.environ, "NUMBA_CACHE_DIR": cache}
        first = watch(demo, env=env)["total"][0]
        compiled = {path: path.stat().st_mtime_ns for path in Path(cache).rglob("*.nb?")}
        second = watch(demo, env=env)["total"][0]
        fresh = sum(compiled.get(path) != path.stat().st_mtime_ns for path in Path(cache).rglob("*.nb?"))
    print(f"demo: {first:.1f} s at first, then {second:.1f} s with {fresh} kernels compiled")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "cases",
        nargs="*",
        default=[
            "start-up",
            *(name for name in SHAPES if name not in ("300k", "10m", "100m")),
            "globo",
            "questions",
        ],
    )
    parser.add_argument("--earlier", type=Path, help="a checkout of another commit")
    parser.add_argument("--full-peer", action="store_true")
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "mediadiet-speed"))
    options = parser.parse_args()
    folder = options.folder
    folder.mkdir(exist_ok=True)
    watch([*MEDIADIET, "demo", "-o", folder / "demo"])  # Compiles the kernels.
    for case in options.cases:
        if case == "start-up":
            start_up(folder)
        elif case == "20m":
            communities_alone(log_file(case, folder), folder)
        elif case == "100m":
            every_question(case, folder)
        elif case == "growth":
            growth(folder)
        elif case == "questions":
            other_questions(folder)
        elif case == "earlier":
            beside_earlier(options.earlier, Path(os.environ["MEDIADIET_DATA"]), folder)
        elif case != "globo":
            whole_analysis(
                f"{case}: {SHAPES[case]}",
                log_file(case, folder),
                folder,
                options.full_peer,
            )
        elif data := os.environ.get("MEDIADIET_DATA"):
            whole_analysis("Globo", Path(data, "globo/clicks.parquet"), folder, options.full_peer)


if __name__ == "__main__":
    main()
