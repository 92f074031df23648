"""How work runs: seeds, progress, and tasks on threads, processes or a Dask cluster.

Nothing here may change a result. Random streams are keyed by task, never by worker.
"""

import hashlib
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import partial
from threading import Event, Lock
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from mediadiet.cluster import connected, finish_on_cluster
from mediadiet.errors import InputError
from mediadiet.settings.base import RunSettings

WAKING_SECONDS = 0.1  # A thread that waits without waking can miss Ctrl-C, and on Windows always does.

R = TypeVar("R")
S = TypeVar("S")
Advance: TypeAlias = Callable[[float], None]
Display: TypeAlias = Callable[[str, float | None], AbstractContextManager[Advance]]
Local: TypeAlias = Literal["threads", "processes", "inline"]

_display: ContextVar[Display | None] = ContextVar("display", default=None)
_task_stop: ContextVar[Event | None] = ContextVar("task_stop", default=None)  # None outside a task
_step_stops: ContextVar[tuple[Event, ...]] = ContextVar("step_stops", default=())  # see `side_by_side`


def child_seed(seed: int, *key: str | float) -> int:
    """A 63-bit seed for the task that `key` names, independent of every other key's."""
    text = "\0".join(str(part) for part in (seed, *key))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1


def stream(seed: int, *key: str | float) -> np.random.Generator:
    """The random stream of the task that `key` names, such as `stream(seed, "fold", 3)`."""
    return np.random.default_rng(child_seed(seed, *key))


@contextmanager
def showing_progress(display: Display | None) -> Iterator[None]:
    """Send progress to a front end. Without one the library is silent."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def progress(label: str, total: float | None = None) -> Iterator[Advance]:
    """Announce a stage, and yield the function that reports work done on it."""
    display, task_stop = _display.get(), _task_stop.get()
    stops = [stop for stop in (task_stop, *_step_stops.get()) if stop is not None]
    shown = nullcontext(None) if display is None or task_stop is not None else display(label, total)

    def advance(done: float) -> None:
        if any(stop.is_set() for stop in stops):  # Ctrl-C reaches the main thread alone.
            raise KeyboardInterrupt
        if show is not None and done:
            show(done)

    with shown as show:
        advance(0)
        yield advance


class _AlgebraLimit:
    """The limit holds for the whole process, so it is lifted only when no thread needs it any more."""

    lock, holders, limits = Lock(), 0, ExitStack()


@contextmanager
def serial_algebra() -> Iterator[None]:
    """Keep BLAS to one thread, since its rounding depends on how it splits a product. Also a decorator."""
    with _AlgebraLimit.lock:
        _AlgebraLimit.limits.enter_context(threadpool_limits(1))  # Again, as a library may have loaded since.
        _AlgebraLimit.holders += 1
    try:
        yield
    finally:
        with _AlgebraLimit.lock:
            _AlgebraLimit.holders -= 1
            if not _AlgebraLimit.holders:
                _AlgebraLimit.limits.close()


def core_count(run: RunSettings) -> int:
    """The cores that this step may use: one inside a task, whose siblings have the others."""
    if _task_stop.get() is not None:
        return 1
    present = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(run.jobs or present, present)


@contextmanager
def threads(run: RunSettings) -> Iterator[Callable[..., Iterator[Any]]]:
    """Yield a `map` over this machine's cores, for kernels that release the GIL and share memory."""
    cores = core_count(run)
    if cores == 1:
        yield map
        return
    pool = ThreadPoolExecutor(cores)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def side_by_side(first: Callable[[], R], second: Callable[[], S], run: RunSettings) -> tuple[R, S]:
    """Two steps that do not depend on each other, so that one fills the cores which the other leaves idle.

    `first` stays on this thread, as igraph needs. If it fails, `second` stops at its next report of progress.
    Two threads that import parts of one library can get it half imported, so `second` must load none late,
    other than Numba through `compiling.py`.
    """
    if core_count(run) == 1 or run.scheduler is not None:
        return first(), second()
    stop, context = Event(), copy_context()
    context.run(_step_stops.set, (*_step_stops.get(), stop))
    with ThreadPoolExecutor(1) as thread:
        other = thread.submit(context.run, second)
        try:
            mine = first()
            while not wait([other], WAKING_SECONDS).done:
                pass
            return mine, other.result()
        finally:
            stop.set()


def run_tasks(
    function: Callable[..., R],
    tasks: Sequence[Any],
    run: RunSettings,
    *,
    label: str,
    shared: tuple[Any, ...] = (),
    local: Local = "threads",
) -> list[R]:
    """`[function(*shared, task) for task in tasks]`, with progress, wherever `run` says.

    `function` must be importable, since a cluster may run it. Without a cluster `local` decides: threads for
    NumPy and `nogil` kernels; processes for igraph, which holds the GIL; inline where the work is shorter
    than the second or two that processes take to start, or where each task uses all cores by itself.
    """
    done = dict(finish_tasks(function, tasks, run, label=label, shared=shared, local=local))
    return [done[index] for index in range(len(tasks))]


def finish_tasks(
    function: Callable[..., R],
    tasks: Sequence[Any],
    run: RunSettings,
    *,
    label: str,
    shared: tuple[Any, ...] = (),
    local: Local = "threads",
) -> Iterator[tuple[int, R]]:
    """Like `run_tasks`, but yield each task's position and result as soon as it is ready."""
    cores = min(core_count(run), len(tasks))
    if run.scheduler is not None and _task_stop.get() is None:
        calls = [partial(_as_remote_task, function, *task) for task in enumerate(tasks)]
        results = finish_on_cluster(run.scheduler, calls, shared)
    elif cores <= 1 or local == "inline":
        results = ((index, function(*shared, task)) for index, task in enumerate(tasks))
    else:
        results = (_on_threads if local == "threads" else _on_processes)(function, tasks, shared, cores)
    with progress(label, len(tasks)) as advance, serial_algebra(), closing(results):
        for result in results:
            advance(1)
            yield result


def require_cluster(run: RunSettings) -> None:
    """Fail now if the cluster cannot be reached, not after the steps that come before its first task."""
    if run.scheduler is not None:
        with connected(run.scheduler):
            pass


def _as_task(
    function: Callable[..., R], index: int, task: Any, shared: tuple[Any, ...], stop: Event
) -> tuple[int, R]:
    token = _task_stop.set(stop)
    try:
        return index, function(*shared, task)
    finally:
        _task_stop.reset(token)


def _as_remote_task(
    function: Callable[..., R], index: int, task: Any, shared: tuple[Any, ...]
) -> tuple[int, R]:
    with serial_algebra():
        return _as_task(function, index, task, shared, Event())


def _on_threads(
    function: Callable[..., R], tasks: Sequence[Any], shared: tuple[Any, ...], cores: int
) -> Generator[tuple[int, R], None, None]:
    pool, stop = ThreadPoolExecutor(cores), Event()
    try:
        # No list of the futures is kept, since it would hold on to every result.
        futures = (pool.submit(_as_task, function, i, task, shared, stop) for i, task in enumerate(tasks))
        for future in as_completed(futures):
            yield future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _on_processes(
    function: Callable[..., R], tasks: Sequence[Any], shared: tuple[Any, ...], cores: int
) -> Generator[tuple[int, R], None, None]:
    from joblib import Parallel, delayed
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    pool = Parallel(cores, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    try:
        yield from pool(delayed(_as_remote_task)(function, *task, shared) for task in enumerate(tasks))
    except TerminatedWorkerError as error:
        raise InputError(
            "A worker process was killed, most often for lack of memory. Lower --jobs."
        ) from error
