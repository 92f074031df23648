"""Time `read_log` on a clean CSV, beside pandas and beside a bare Polars scan that checks nothing.

Each reader runs in a fresh process and ends with integer codes for users and items.

    python benchmarks/reading.py --shape 20m
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def with_mediadiet(path):
    import mediadiet

    return mediadiet.read_log(path)


def with_polars(path):
    import polars as pl

    ids = {name: pl.Categorical(pl.Categories(name)) for name in ("user", "item")}
    return pl.scan_csv(path, schema_overrides=ids).collect(engine="streaming")


def with_pandas(path):
    import pandas as pd

    views = pd.read_csv(path)
    return views, pd.factorize(views["user"]), pd.factorize(views["item"])


READERS = {"mediadiet": with_mediadiet, "bare Polars": with_polars, "pandas": with_pandas}


def measure(reader, path):
    """Print the seconds on the clock, the seconds of CPU, and the peak megabytes of this process."""
    start = time.perf_counter()
    READERS[reader](path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(time.perf_counter() - start, time.process_time(), peak)


def write_logs(shape, folder):
    """Print the paths of one log with numbers as ids, and with text."""
    import polars as pl
    from logs import log_file

    numbers, text = log_file(shape, Path(folder)), Path(folder) / f"{shape}-text.csv"
    if not text.exists():
        ids = {"user": pl.format("u{}", "user"), "item": pl.format("site{}.com", "item")}
        pl.scan_csv(numbers).with_columns(**ids).sink_csv(text)
    print(numbers, text, sep="\n")


def apart(*arguments):
    """The output of a step, run in its own process so that peak memory is its own."""
    command = [sys.executable, __file__, "--step", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def compare(shape, folder, runs):
    print("| Ids | Reader | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|---|")
    for ids, path in zip(("numbers", "text"), apart("write", shape, folder).splitlines(), strict=True):
        for reader in READERS:
            seconds, cpu, peak = min(
                tuple(map(float, apart("measure", reader, path).split())) for _ in range(runs)
            )
            print(f"| {ids} | {reader} | {seconds:.1f} | {cpu:.1f} | {peak:,.0f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", default="20m", help="a shape of logs.py")
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts")
    parser.add_argument("--folder", help="where to keep the logs; a temporary folder by default")
    parser.add_argument("--step", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        {"write": write_logs, "measure": measure}[options.step[0]](*options.step[1:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            compare(options.shape, options.folder or scratch, options.runs)
