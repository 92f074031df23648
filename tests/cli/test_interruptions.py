"""Real processes: signals, a full disk, and a script with no `__main__` guard."""

import signal
import subprocess
import sys

import pytest

import mediadiet as md
from mediadiet.signals import stopping_cleanly

resource = pytest.importorskip("resource")
MEDIADIET = [sys.executable, "-m", "mediadiet"]


@pytest.fixture
def earlier(tmp_path):
    """A log, and the results of an earlier run in `out`."""
    history = md.simulate_history(people=100, catalogue=120, genres=4)
    history.table.write_parquet(tmp_path / "log.parquet")
    md.analyze(history.log, samples=10_000, test=False).save(tmp_path / "out")
    return contents(tmp_path)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_stops_ten_billion_samples_and_leaves_earlier_results(tmp_path, earlier, sent):
    command = [*MEDIADIET, "diversity", "log.parquet", "--samples", "1e10", "-o", "out"]

    def listen():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A test run in the background ignores it.

    with subprocess.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=listen
    ) as process:
        next(line for line in process.stderr if "Learning" in line)
        process.send_signal(sent)
        try:
            assert process.wait(60) == (-9 if sent == signal.SIGKILL else 130)
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()
    assert contents(tmp_path) == earlier


@pytest.mark.parametrize("room", [20_000, 800_000])
def test_a_full_disk_leaves_earlier_results(tmp_path, earlier, room):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    command = [*MEDIADIET, "communities", "log.parquet", "--no-test", "-o", "out"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, preexec_fn=fill_disk)
    assert done.returncode == 2
    assert "Cannot write out" in done.stderr
    assert contents(tmp_path) == earlier


def test_a_script_needs_no_main_guard(tmp_path):
    call = "md.run_benchmark(runs=5, rho=[0, 1], methods='multilevel', jobs=2)"
    script = f"import mediadiet as md\nprint(len({call}.table))"
    (tmp_path / "script.py").write_text(script)
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("20\n", "")


@pytest.mark.parametrize("caller", ["command", "script"])
def test_a_closed_terminal_leaves_no_rows_in_the_scratch_folder(tmp_path, caller):
    md.simulate_audience(outlets=10, people=100).log.table.write_parquet(tmp_path / "log.parquet")
    (tmp_path / "scratch").mkdir()
    calls = {
        "command": "sys.argv[1:] = 'communities log.parquet --shards 2 --scratch scratch'.split(); main()",
        "script": "md.build_network('log.parquet', shards=2, scratch='scratch')",
    }
    script = f"""if True:
        import signal, sys, time
        import mediadiet as md, mediadiet.network.build
        from mediadiet.cli import main
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        mediadiet.network.build.choose_outlets = lambda *_: (print("holding", flush=True), time.sleep(60))
        {calls[caller]}"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, text=True, **pipes) as process:
        assert process.stdout.readline() == "holding\n"
        assert any((tmp_path / "scratch").rglob("*.arrow"))
        process.send_signal(signal.SIGHUP)
        process.communicate(timeout=30)
    assert process.returncode != 0
    assert not any((tmp_path / "scratch").iterdir())


def test_nohup_is_respected():
    usual = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with stopping_cleanly():
            assert signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
    finally:
        signal.signal(signal.SIGHUP, usual)
