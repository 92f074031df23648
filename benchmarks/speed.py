"""Time and peak memory of every stage, through the command line and the API, beside the usual stack.

    python benchmarks/speed.py                 everything
    python benchmarks/speed.py 3m bot globo    some of it

Every run is a process of its own that announces its stages; this script watches the clock and the memory.
gensim trains for one sample an edge, and its time is multiplied up unless --full-peer is given.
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
from logs import SHAPES, log_file

MEDIADIET = [str(Path(sys.executable).with_name("mediadiet"))]
PEER = [sys.executable, str(Path(__file__).with_name("peers.py"))]
API = """
import contextlib, sys
import mediadiet as md
from mediadiet.execution import showing_progress

@contextlib.contextmanager
def announce(label, total, depth=[]):
    depth or print(label + "...", file=sys.stderr)
    depth.append(label)
    yield lambda done: None
    depth.pop()

with showing_progress(announce):
    md.analyze(sys.argv[1], samples=int(sys.argv[2])).save(sys.argv[3])
"""
COUNT_EDGES = """
import sys, mediadiet as md, numpy as np
degree = np.diff(md.read_log(sys.argv[1]).visits.indptr)
print(degree[degree > 10].sum())
"""
# Each stage, by how the labels of its progress begin.
STAGES = {
    "start-up": ("start-up",),
    "reading": ("Reading",),
    "splitting": ("Splitting",),
    "reach": ("Counting reach",),
    "projection": ("Projecting",),
    "detection": ("Finding communities",),
    "evidence": ("Resampling", "Testing", "Measuring selectivity", "Filtering"),
    "embedding": ("Learning item", "Listing"),
    "folds": ("Learning vectors",),
    "tree": ("Clustering",),
    "baselines": ("Cutting", "Redrawing", "Measuring diversity"),
    "ambiguity": ("Finding ambiguous", "Comparing users"),
    "report": ("Writing",),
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
                used = sum(each.memory_info().rss for each in (process, *process.children())) / 2**20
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


def show(title, **runs):
    """A Markdown table. The ratio is the last run's time over the first's."""
    print(f"\n{title}\n\n| stage | {' | '.join(runs)} | ratio |\n|---|{'---|' * (len(runs) + 1)}")
    for stage in (*STAGES, "total"):
        cells = [run.get(stage) for run in runs.values()]
        if any(cells):
            ratio = f"{cells[-1][0] / cells[0][0]:.1f}" if len(cells) > 1 and cells[0] and cells[-1] else ""
            texts = [f"{cell[0]:.2f} s, {cell[1]:,.0f} MB" if cell else "" for cell in cells]
            print(f"| {stage} | {' | '.join(texts)} | {ratio} |", flush=True)


def whole_analysis(title, path, epochs, folder, full_peer):
    samples, out = (
        epochs * int(subprocess.check_output([sys.executable, "-c", COUNT_EDGES, path])),
        folder / "out",
    )
    show(
        f"{title}, {epochs} samples an edge",
        command=watch([*MEDIADIET, "analyze", path, "--samples", samples, "-o", out]),
        API=watch([sys.executable, "-c", API, path, samples, out]),
        stack=watch([*PEER, path, epochs if full_peer else 1], stretch=1 if full_peer else epochs),
    )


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


def in_shards(path, folder):
    """What one worker of a cluster would spend on the same rows as Parquet files."""
    parts = folder / "parts"
    parts.mkdir(exist_ok=True)
    write = "import sys, polars as pl; pl.scan_csv(sys.argv[1]).sink_parquet(sys.argv[2])"
    subprocess.run([sys.executable, "-c", write, path, parts / "log.parquet"], check=True)
    command = [*MEDIADIET, "communities", parts, "--no-test", "--json", "--jobs", 1, "--shards"]
    for shards in (2, 128):
        show(f"The same in {shards} shards, on one core", command=watch([*command, shards]))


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
    parser.add_argument("cases", nargs="*", default=["start-up", *SHAPES, "globo"])
    parser.add_argument("--epochs", type=int, default=10, help="samples an edge on the synthetic logs")
    parser.add_argument("--full-peer", action="store_true")
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "mediadiet-speed"))
    options = parser.parse_args()
    folder = options.folder
    folder.mkdir(exist_ok=True)
    watch([*MEDIADIET, "demo", "-o", folder / "out"])  # Compiles the kernels.
    for case in options.cases:
        if case == "start-up":
            start_up(folder)
        elif case == "20m":
            communities_alone(log_file(case, folder), folder)
            in_shards(log_file(case, folder), folder)
        elif case != "globo":
            whole_analysis(
                f"{case}: {SHAPES[case]}", log_file(case, folder), options.epochs, folder, options.full_peer
            )
        elif data := os.environ.get("MEDIADIET_DATA"):
            whole_analysis("Globo", Path(data, "globo/clicks.parquet"), 100, folder, options.full_peer)


if __name__ == "__main__":
    main()
