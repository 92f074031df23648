"""Running tasks on a Dask cluster. Dask is imported only once a user names one."""

import pickle
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from mediadiet.errors import InputError
from mediadiet.version import __version__

CONNECT_SECONDS = 3  # A scheduler that is up answers at once.
WORKER_SECONDS = 20  # Workers started together with the scheduler need a moment to join.
_QUIET = {"distributed.admin.large-graph-warning-threshold": "1 TB"}  # We send the data that way on purpose.


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """Yield a client with at least one worker. A client that the user made stays open."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install mediadiet with its [cluster] extra.") from None

    if not isinstance(scheduler, str | Client) or scheduler == "":
        raise InputError(f"--scheduler must be an address or a Dask client, not {scheduler!r}.")
    try:
        client = (
            Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
            if isinstance(scheduler, str)
            else scheduler
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from error
    try:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise InputError("The cluster has no workers. Start some with `dask worker ADDRESS`.") from None
        yield client
    finally:
        if client is not scheduler:
            client.close()


def finish_on_cluster(
    scheduler: Any, calls: Sequence[Callable[[Any], Any]], shared: Any
) -> Generator[Any, None, None]:
    """Yield `call(shared)` for each call, as each finishes."""
    with connected(scheduler) as client:
        from dask import config
        from distributed import KilledWorker, as_completed

        # Sent as a task and not scattered, so that the scheduler can make it again if a worker dies.
        with config.set(_QUIET):
            data = client.submit(partial(_unpack, __version__, pickle.dumps(shared)), pure=False)
            futures = [client.submit(call, data, pure=False) for call in calls]
        try:
            for future in as_completed(futures, loop=client.loop):
                yield future.result()
        except KilledWorker as error:
            raise InputError("Several workers died on one task. Give them more memory.") from error
        finally:
            client.cancel(futures)


def _unpack(version: str, packed: bytes) -> Any:
    if version != __version__:
        raise InputError(f"A worker has mediadiet {__version__}, not {version}. Install the same everywhere.")
    return pickle.loads(packed)
