"""A real Dask scheduler and two workers on loopback must give the local results exactly."""

import socket
import subprocess
import sys
from contextlib import contextmanager, nullcontext

import polars as pl
import pytest
from distributed import Client
from polars.testing import assert_frame_equal

import mediadiet as md
from mediadiet.execution import showing_progress

GRID = {"runs": 12, "rho": [0.3, 0.9], "methods": ["auto", "multilevel"], "outlets": 40, "people": 300}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and the workers' processes."""
    port, folder = free_port(), tmp_path_factory.mktemp("dask")
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--nthreads", "1", "--no-nanny", *local]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *words], cwd=folder, stderr=subprocess.DEVNULL)
        for words in (["scheduler", "--port", str(port), *local], worker, worker)
    ]
    try:
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def assert_same(result, expected):
    assert result.summary == expected.summary
    for name, table in expected.tables.items():
        assert_frame_equal(result.tables[name], table, check_exact=True)


@pytest.fixture(scope="module")
def history():
    return md.simulate_history(people=200, catalogue=120, genres=4, rho_end=0.2)


def test_one_cluster_repeats_every_local_result(cluster, history, tmp_path):
    address, workers = cluster
    with Client(address, set_as_default=False) as client:
        assert_same(md.analyze(history.log, scheduler=client), md.analyze(history.log, jobs=1))
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert min(done.values()) > 0

    for number, part in enumerate(history.table.sample(fraction=1, shuffle=True, seed=0).iter_slices(5000)):
        part.write_parquet(tmp_path / f"part-{number}.parquet")
    options = {"questions": "communities", "sample_rows": 12_000}
    stages = []
    with showing_progress(lambda label, total: stages.append(label) or nullcontext(lambda done: None)):
        sharded = md.analyze(tmp_path, scheduler=address, **options)
    assert "Splitting the log" in stages
    assert "Reading the log" not in stages
    assert_same(sharded, md.analyze(tmp_path, jobs=1, **options))

    @contextmanager
    def kill_midway(label, total):
        finished = []
        yield lambda done: finished.append(done) or (len(finished) == 4 and workers[0].kill())

    with showing_progress(kill_midway):
        survived = md.run_benchmark(scheduler=address, **GRID)
    assert workers[0].wait(5) == -9
    assert_frame_equal(survived.table, md.run_benchmark(jobs=1, **GRID).table, check_exact=True)


def test_an_unreachable_scheduler_is_named_before_any_work():
    address = f"tcp://127.0.0.1:{free_port()}"
    with pytest.raises(md.InputError, match=f"No Dask scheduler answers at {address}"):
        md.analyze(pl.DataFrame(), scheduler=address)
