"""Two requests to the GNU C library, which keeps what each thread has freed. That can come to a gigabyte."""

import ctypes
import sys

M_ARENA_MAX = -8  # from malloc.h


def share_freed_memory() -> None:
    """Let every thread use what another has freed. It holds for the whole process: commands only."""
    _ask("mallopt", M_ARENA_MAX, 1)


def release_freed_memory() -> None:
    """Give it back to the system."""
    _ask("malloc_trim", 0)


def _ask(function: str, *arguments: int) -> None:
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), function):
        getattr(library, function)(*arguments)
