import threading
import time

import pytest

from mediadiet.execution import core_count, progress, run_tasks, stream
from mediadiet.settings.base import RunSettings


def test_streams_are_keyed_by_task():
    draws = [stream(*key).random() for key in [(0, "a", 1), (0, "a", 1), (0, "a", 2), (1, "a", 1), (0, "a1")]]
    assert draws[0] == draws[1]
    assert len(set(draws)) == 4


@pytest.mark.parametrize("local", ["inline", "threads", "processes"])
def test_results_come_in_task_order(local):
    assert run_tasks(pow, range(6), RunSettings(), label="Powers", shared=(2,), local=local) == [
        1,
        2,
        4,
        8,
        16,
        32,
    ]


@pytest.mark.skipif(core_count(RunSettings()) < 2, reason="needs two cores")
def test_a_failure_stops_the_tasks_beside_it():
    started, steps = threading.Event(), []

    def task(fails):
        if fails:
            started.wait()
            raise ZeroDivisionError
        started.set()
        with progress("Long") as advance:
            for step in range(3000):
                time.sleep(0.01)
                steps.append(step)
                advance(1)

    with pytest.raises(ZeroDivisionError):
        run_tasks(task, [True, False], RunSettings(), label="Both")
    assert len(steps) < 3000
