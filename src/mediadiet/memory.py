"""Giving freed memory back to the system."""

import ctypes
import sys


def release_freed_memory() -> None:
    """The GNU C library keeps what each thread has freed for that thread, which can come to a gigabyte."""
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), "malloc_trim"):
        library.malloc_trim(0)
